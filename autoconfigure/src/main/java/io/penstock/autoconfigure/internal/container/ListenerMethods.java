package io.penstock.autoconfigure.internal.container;

import io.penstock.annotation.ConsumerListener;
import io.penstock.container.ListenerConfigurationException;
import java.io.IOException;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotationPredicates;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.type.classreading.SimpleMetadataReaderFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ConcurrentReferenceHashMap;
import org.springframework.util.ReflectionUtils;

/** Finds the {@link ConsumerListener} methods of a class. Any thread may ask. */
final class ListenerMethods {

    private static final Map<Class<?>, List<Method>> KNOWN = new ConcurrentReferenceHashMap<>();

    private ListenerMethods() {}

    /** The type's listener methods, inherited ones included, in an order that is the same on every run. */
    static List<Method> of(Class<?> type) {
        return KNOWN.computeIfAbsent(ClassUtils.getUserClass(type), ListenerMethods::find);
    }

    /** The method's own annotation, or else that of the nearest method which it overrides. */
    static ConsumerListener annotationOf(Method method) {
        List<MergedAnnotation<ConsumerListener>> nearest = annotations(method).stream(ConsumerListener.class)
                .filter(MergedAnnotationPredicates.firstRunOf(MergedAnnotation::getAggregateIndex))
                .toList();
        if (nearest.size() > 1) {
            throw new ListenerConfigurationException(
                    "It has @ConsumerListener " + nearest.size() + " times, counting meta-annotations.",
                    "Keep one, which can list several topics, or give each a method of its own.");
        }
        return nearest.get(0).synthesize();
    }

    /** Names the method in messages. */
    static String describe(Method method) {
        return Arrays.stream(method.getParameterTypes())
                .map(Class::getSimpleName)
                .collect(Collectors.joining(
                        ", ", method.getDeclaringClass().getName() + "." + method.getName() + "(", ")"));
    }

    private static List<Method> find(Class<?> type) {
        if (!AnnotationUtils.isCandidateClass(type, ConsumerListener.class)) {
            return List.of();
        }
        if (!type.isAnnotation() && MergedAnnotations.from(type).isPresent(ConsumerListener.class)) {
            throw new ListenerConfigurationException(
                    "The class " + type.getName()
                            + " has @ConsumerListener as a meta-annotation, where it has no effect.",
                    "Put that annotation on a method.");
        }
        try {
            return MethodIntrospector.selectMethods(type, (ReflectionUtils.MethodFilter)
                            method -> annotations(method).isPresent(ConsumerListener.class))
                    .stream()
                    .sorted(Comparator.comparing(Method::toString))
                    .toList();
        } catch (IllegalStateException | LinkageError e) {
            // A library's class may mention types of an optional dependency, and then reflection shows no method of it.
            if (declaresOneInItsClassFile(type)) {
                throw new ListenerConfigurationException(
                        "The listeners of " + type.getName()
                                + " cannot be read, because a class that it needs is missing.",
                        "Add that class's library.",
                        e);
            }
            return List.of();
        }
    }

    private static boolean declaresOneInItsClassFile(Class<?> type) {
        try {
            return new SimpleMetadataReaderFactory(type.getClassLoader())
                    .getMetadataReader(type.getName())
                    .getAnnotationMetadata()
                    .hasAnnotatedMethods(ConsumerListener.class.getName());
        } catch (IOException e) {
            // A generated class has no file, and no annotations of its own either.
            return false;
        }
    }

    private static MergedAnnotations annotations(Method method) {
        return MergedAnnotations.from(method, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY);
    }
}
