package io.penstock.autoconfigure.internal.binding;

import io.penstock.container.ListenerConfigurationException;
import io.penstock.internal.support.OneLine;
import jakarta.validation.ConstraintViolation;
import jakarta.validation.ConstraintViolationException;
import jakarta.validation.Path;
import jakarta.validation.Validator;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.context.ApplicationContext;

/** Bean Validation of a key or value. The only class here that links to it. */
final class PayloadValidation implements Consumer<Object> {

    private static final int MAX_SHOWN = 10;

    private final RecordPart part;
    private final Validator validator;
    private final Class<?>[] groups;

    PayloadValidation(ApplicationContext context, RecordPart part, Class<?>[] groups) {
        Validator found = context.getBeanProvider(Validator.class).getIfUnique();
        if (found == null) {
            throw new ListenerConfigurationException(
                    "It asks for validation, but the application has no single jakarta.validation.Validator bean.",
                    "Add spring-boot-starter-validation, or mark one validator as @Primary.");
        }
        this.part = part;
        this.validator = found;
        this.groups = groups;
    }

    @Override
    public void accept(Object value) {
        Set<ConstraintViolation<?>> violations = new HashSet<>();
        objectsIn(value).filter(Objects::nonNull).forEach(one -> violations.addAll(validator.validate(one, groups)));
        if (!violations.isEmpty()) {
            String reasons = violations.stream()
                    .map(violation -> (withoutKeys(violation.getPropertyPath()) + " " + violation.getMessage()).strip())
                    .sorted()
                    .limit(MAX_SHOWN)
                    .collect(Collectors.joining("; "));
            throw part.unbindable("is not valid: " + OneLine.of(reasons), new ConstraintViolationException(violations));
        }
    }

    /** A map's keys are part of the payload, so they are not shown. */
    private static String withoutKeys(Path path) {
        StringBuilder text = new StringBuilder();
        for (Path.Node node : path) {
            if (node.isInIterable()) {
                text.append(node.getIndex() == null ? "[*]" : "[" + node.getIndex() + "]");
            }
            if (node.getName() != null) {
                text.append(text.isEmpty() ? "" : ".").append(node.getName());
            }
        }
        return text.toString();
    }

    /** The validator would find no constraints on a container itself, and pass it unchecked. */
    private static Stream<?> objectsIn(Object value) {
        if (value instanceof Collection<?> items) {
            return items.stream();
        }
        if (value instanceof Map<?, ?> map) {
            return map.values().stream();
        }
        return value instanceof Object[] items ? Arrays.stream(items) : Stream.of(value);
    }
}
