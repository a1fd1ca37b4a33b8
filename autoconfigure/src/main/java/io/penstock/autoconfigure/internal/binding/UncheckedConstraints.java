package io.penstock.autoconfigure.internal.binding;

import io.penstock.container.ListenerDefinition;
import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedParameterizedType;
import java.lang.reflect.AnnotatedType;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.aop.framework.Advised;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.validation.beanvalidation.MethodValidationInterceptor;

/** Names the constraints that stand on a parameter itself. Validation looks only at those within a payload's class. */
final class UncheckedConstraints {

    private static final Logger LOG = LoggerFactory.getLogger(UncheckedConstraints.class);

    private UncheckedConstraints() {}

    static void report(String listenerId, ListenerDefinition.Target target, List<DeclaredParameter> parameters) {
        for (DeclaredParameter parameter : parameters) {
            List<String> constraints = constraintsOn(parameter);
            if (!constraints.isEmpty() && !springChecksCalls(target)) {
                LOG.warn(
                        "Listener '{}': {} has {}, which is not checked there. Move it to a field of the payload's class"
                                + " and mark the parameter @Valid, or put @Validated on the listener's class, so that"
                                + " the call throws.",
                        listenerId,
                        parameter.label(),
                        String.join(" and ", constraints));
            }
        }
    }

    private static List<String> constraintsOn(DeclaredParameter parameter) {
        boolean refusesNull = !parameter.nullable() && !parameter.is(Optional.class);
        return Stream.concat(
                        parameter.annotations().stream(),
                        parameter.annotated().stream().flatMap(UncheckedConstraints::annotationsWithin))
                .flatMap(annotation -> MergedAnnotations.from(annotation).stream("jakarta.validation.Constraint"))
                .map(constraint -> "@" + constraint.getRoot().getType().getSimpleName())
                .filter(name -> !(refusesNull && name.equals("@NotNull")))
                .distinct()
                .toList();
    }

    private static Stream<Annotation> annotationsWithin(AnnotatedType type) {
        Stream<AnnotatedType> arguments = type instanceof AnnotatedParameterizedType generic
                ? Stream.of(generic.getAnnotatedActualTypeArguments())
                : Stream.empty();
        return Stream.concat(
                Stream.of(type.getAnnotations()), arguments.flatMap(UncheckedConstraints::annotationsWithin));
    }

    private static boolean springChecksCalls(ListenerDefinition.Target target) {
        return target instanceof ListenerDefinition.MethodTarget method
                && method.bean() instanceof Advised proxy
                && Stream.of(proxy.getAdvisors())
                        .anyMatch(advisor -> advisor.getAdvice() instanceof MethodValidationInterceptor);
    }
}
