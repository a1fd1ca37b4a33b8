package io.penstock.autoconfigure.internal.binding;

import static java.util.Objects.requireNonNull;

import io.penstock.annotation.Binary;
import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedParameterizedType;
import java.lang.reflect.AnnotatedType;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.core.MethodParameter;
import org.springframework.core.Nullness;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ClassUtils;

/**
 * A listener's parameter, or a type argument within it.
 *
 * @param name null if the class was compiled without parameter names
 * @param label for messages
 * @param annotated where type annotations are to be found: in the method, and in those that it overrides
 */
record DeclaredParameter(
        @Nullable String name,
        String label,
        ResolvableType type,
        List<Annotation> annotations,
        boolean nullable,
        List<AnnotatedType> annotated) {

    /** The bean's type, {@code owner}, gives the type variables of its class and superclasses their values. */
    static DeclaredParameter of(MethodParameter parameter, ResolvableType owner) {
        String name = parameter.getParameterName();
        List<AnnotatedType> annotated = declarationsOf(requireNonNull(parameter.getMethod()))
                .map(method -> method.getAnnotatedParameterTypes()[parameter.getParameterIndex()])
                .toList();
        return new DeclaredParameter(
                name,
                "Parameter " + (name != null ? "'" + name + "'" : parameter.getParameterIndex() + 1),
                ResolvableType.forMethodParameter(parameter, owner),
                Stream.concat(Arrays.stream(parameter.getParameterAnnotations()), annotationsOn(annotated))
                        .toList(),
                Nullness.forMethodParameter(parameter) == Nullness.NULLABLE,
                annotated);
    }

    static DeclaredParameter of(ResolvableType type) {
        return new DeclaredParameter(null, "The handler's payload", type, List.of(), false, List.of());
    }

    /** The method, and then those that it overrides. Spring inherits a parameter's annotations, but not its type's. */
    private static Stream<Method> declarationsOf(Method method) {
        Class<?> declaring = method.getDeclaringClass();
        return withSupertypes(declaring)
                .flatMap(type -> Arrays.stream(type.getDeclaredMethods()))
                .filter(other -> other.getName().equals(method.getName())
                        && !other.isBridge()
                        && AopUtils.getMostSpecificMethod(other, declaring).equals(method));
    }

    private static Stream<Class<?>> withSupertypes(Class<?> type) {
        Stream<Class<?>> direct =
                Stream.concat(Stream.ofNullable(type.getSuperclass()), Arrays.stream(type.getInterfaces()));
        return Stream.concat(Stream.of(type), direct.flatMap(DeclaredParameter::withSupertypes));
    }

    private static Stream<Annotation> annotationsOn(List<AnnotatedType> types) {
        return types.stream().flatMap(type -> Arrays.stream(type.getAnnotations()));
    }

    boolean is(Class<?> raw) {
        return type.toClass() == raw;
    }

    /** Its class, or the wrapper class of a primitive. */
    Class<?> boxed() {
        return ClassUtils.resolvePrimitiveIfNecessary(type.toClass());
    }

    boolean binary() {
        return merged().isPresent(Binary.class);
    }

    /** Equal for two declarations that read the same bytes into the same object. */
    String form() {
        return (binary() ? "binary " : "") + type;
    }

    /** A type argument, which keeps the parameter's annotations: {@code @Valid List<Order>} speaks of each order. */
    DeclaredParameter argument(int index) {
        List<AnnotatedType> inner = annotated.stream()
                .flatMap(one -> one instanceof AnnotatedParameterizedType parameterized
                        ? Stream.of(parameterized.getAnnotatedActualTypeArguments()[index])
                        : Stream.empty())
                .toList();
        List<Annotation> own = annotationsOn(inner).toList();
        return new DeclaredParameter(
                name,
                label,
                type.getGeneric(index),
                Stream.concat(annotations.stream(), own.stream()).toList(),
                own.stream()
                        .anyMatch(one -> one.annotationType().getSimpleName().equals("Nullable")),
                inner);
    }

    /** What a collection or a map holds, or this if it is neither. */
    DeclaredParameter content() {
        boolean holdsOthers = Collection.class.isAssignableFrom(boxed()) || Map.class.isAssignableFrom(boxed());
        return holdsOthers && type.hasGenerics() ? argument(type.getGenerics().length - 1) : this;
    }

    /** Finds an annotation by its class name, because most of those that matter are in optional libraries. */
    Optional<MergedAnnotation<Annotation>> annotation(String className) {
        return Optional.of(merged().get(className)).filter(MergedAnnotation::isPresent);
    }

    MergedAnnotations merged() {
        return MergedAnnotations.from(annotations.toArray(Annotation[]::new));
    }
}
