package io.penstock.autoconfigure.internal.springkafka;

import io.penstock.container.ListenerConfigurationException;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.util.ReflectionUtils;

/** spring-kafka's annotations that stay behind on a listener's method or class, where nothing reads them any more. */
final class LeftoverAnnotations {

    private static final String PACKAGE = "org.springframework.kafka.annotation.";
    private static final String KAFKA_LISTENER = PACKAGE + "KafkaListener";

    private static final String RETRYABLE = PACKAGE + "RetryableTopic";

    private LeftoverAnnotations() {}

    /**
     * Refuses the annotations that would silently do nothing.
     *
     * @return a line for each one that costs no record, and so is only worth a warning
     */
    static List<String> check(Method listener, Class<?> owner) {
        List<Method> methods =
                List.of(ReflectionUtils.getUniqueDeclaredMethods(owner, ReflectionUtils.USER_DECLARED_METHODS));
        boolean listensAsAClass = has(owner, KAFKA_LISTENER);
        boolean stillListens = listensAsAClass || methods.stream().anyMatch(method -> has(method, KAFKA_LISTENER));
        if (has(listener, RETRYABLE) || (has(owner, RETRYABLE) && !stillListens)) {
            throw new ListenerConfigurationException(
                    "@RetryableTopic has no effect on a @ConsumerListener.",
                    "Use on-failure and retry.*; with dispatch: poll-then-thread-pool, a retry holds back only its own key.");
        }
        if (has(owner, ReplyAnnotations.SEND_TO) && !stillListens) {
            throw new ListenerConfigurationException(
                    "@SendTo has no effect on a class.", "Move it to each method that returns results.");
        }
        List<String> warnings = new ArrayList<>();
        for (Method method : methods) {
            String name = owner.getSimpleName() + "." + method.getName();
            if (!stillListens && has(method, PACKAGE + "DltHandler")) {
                throw new ListenerConfigurationException(
                        "The @DltHandler " + name + " would never be called.",
                        "Set on-failure: dead-letter, and make that method a @ConsumerListener of the dead-letter topic.");
            }
            if (!listensAsAClass && has(method, PACKAGE + "KafkaHandler")) {
                throw new ListenerConfigurationException(
                        "@KafkaHandler on " + name + " has no effect without a @KafkaListener on the class.",
                        "Remove it. For several types on one topic, take a supertype with @JsonTypeInfo and switch on it.");
            }
            if (!stillListens && has(method, "org.springframework.context.event.EventListener") && takesEvent(method)) {
                warnings.add(name + " hears only spring-kafka's containers; for this listener, take a ListenerEvent");
            }
        }
        if (has(listener, KAFKA_LISTENER)) {
            warnings.add("its method also has @KafkaListener, so both libraries may call it");
        }
        return warnings;
    }

    private static boolean takesEvent(Method method) {
        return Arrays.stream(method.getParameterTypes())
                .anyMatch(type -> type.getName().startsWith("org.springframework.kafka.event."));
    }

    private static boolean has(AnnotatedElement element, String annotation) {
        return MergedAnnotations.from(element, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)
                .isPresent(annotation);
    }
}
