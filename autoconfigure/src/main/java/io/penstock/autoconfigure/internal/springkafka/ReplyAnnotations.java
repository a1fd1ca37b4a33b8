package io.penstock.autoconfigure.internal.springkafka;

import io.penstock.container.ListenerConfigurationException;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;

/** What spring-messaging's {@code @SendTo}, and the types in which spring-kafka's listeners reply, mean here. */
public final class ReplyAnnotations {
    static final String SEND_TO = "org.springframework.messaging.handler.annotation.SendTo";
    private static final String CHOOSE_AT_RUN_TIME =
            "Name one topic, or remove the annotation and return ProducerRecords, which name theirs.";

    private ReplyAnnotations() {}

    /** The topic in the method's {@code @SendTo} as it is written, so it may hold placeholders. */
    public static Optional<String> topic(Method method) {
        MergedAnnotation<?> annotation = MergedAnnotations.from(method, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)
                .get(SEND_TO);
        if (!annotation.isPresent()) {
            return Optional.empty();
        }
        String[] topics = annotation.getStringArray("value");
        if (topics.length == 0 || topics[0].isBlank()) {
            throw new ListenerConfigurationException(
                    "Its @SendTo names no topic, and results do not follow a record's reply header.",
                    CHOOSE_AT_RUN_TIME);
        }
        if (topics.length > 1) {
            throw new ListenerConfigurationException("Its @SendTo names several topics.", CHOOSE_AT_RUN_TIME);
        }
        if (topics[0].contains("!{")) {
            throw new ListenerConfigurationException(
                    "Its @SendTo has a !{...} expression, which is not evaluated.", CHOOSE_AT_RUN_TIME);
        }
        return Optional.of(topics[0]);
    }

    /** What to return instead, if this type has a meaning only to spring-kafka. */
    public static Optional<String> replacement(Class<?> type) {
        Map<String, String> fixes = Map.of(
                "org.springframework.messaging.Message",
                "Return the value, or a ProducerRecord for a key, headers or a topic of its own.",
                "org.springframework.kafka.support.SendResult",
                "Return what is to be sent in place of sending it, or return a CompletableFuture<Void>.",
                "org.springframework.kafka.support.KafkaNull",
                "For a tombstone, return a ProducerRecord whose value is null.");
        return OptionalLibraryTypes.of(type)
                .flatMap(name -> Stream.ofNullable(fixes.get(name)))
                .findFirst();
    }
}
