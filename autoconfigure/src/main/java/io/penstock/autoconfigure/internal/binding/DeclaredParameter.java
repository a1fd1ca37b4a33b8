package io.penstock.autoconfigure.internal.binding;

import static java.util.Objects.requireNonNull;

import io.penstock.annotation.Binary;
import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedParameterizedType;
import java.lang.reflect.AnnotatedType;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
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
 * @param annotated where type annotations are to be found, if anywhere
 */
record DeclaredParameter(
        @Nullable String name,
        String label,
        ResolvableType type,
        List<Annotation> annotations,
        boolean nullable,
        @Nullable AnnotatedType annotated) {

    /** The bean's class, {@code owner}, gives the type variables of its superclasses their values. */
    static DeclaredParameter of(MethodParameter parameter, Class<?> owner) {
        String name = parameter.getParameterName();
        AnnotatedType annotated = parameter.getParameter().getAnnotatedType();
        List<Annotation> annotations = Stream.of(parameter.getParameterAnnotations(), annotated.getAnnotations())
                .flatMap(Arrays::stream)
                .toList();
        return new DeclaredParameter(
                name,
                "Parameter " + (name != null ? "'" + name + "'" : parameter.getParameterIndex() + 1),
                ResolvableType.forMethodParameter(
                        requireNonNull(parameter.getMethod()), parameter.getParameterIndex(), owner),
                annotations,
                Nullness.forMethodParameter(parameter) == Nullness.NULLABLE,
                annotated);
    }

    static DeclaredParameter of(ResolvableType type) {
        return new DeclaredParameter(null, "The handler's payload", type, List.of(), false, null);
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
        AnnotatedType inner = annotated instanceof AnnotatedParameterizedType parameterized
                ? parameterized.getAnnotatedActualTypeArguments()[index]
                : null;
        List<Annotation> own = inner == null ? List.of() : List.of(inner.getAnnotations());
        return new DeclaredParameter(
                name,
                label,
                type.getGeneric(index),
                Stream.concat(annotations.stream(), own.stream()).toList(),
                own.stream()
                        .anyMatch(one -> one.annotationType().getSimpleName().equals("Nullable")),
                inner);
    }

    /** Finds an annotation by its class name, because most of those that matter are in optional libraries. */
    Optional<MergedAnnotation<Annotation>> annotation(String className) {
        return Optional.of(merged().get(className)).filter(MergedAnnotation::isPresent);
    }

    MergedAnnotations merged() {
        return MergedAnnotations.from(annotations.toArray(Annotation[]::new));
    }
}
