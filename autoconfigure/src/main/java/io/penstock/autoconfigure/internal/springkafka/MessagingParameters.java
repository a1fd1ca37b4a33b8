package io.penstock.autoconfigure.internal.springkafka;

import java.lang.annotation.Annotation;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.messaging.handler.annotation.ValueConstants;

/** What spring-messaging's annotations, and the types of both libraries, mean on a listener's parameter. */
public final class MessagingParameters {

    private static final String KAFKA = "org.springframework.kafka.";
    private static final String MESSAGING = "org.springframework.messaging.";
    private static final String HEADER = MESSAGING + "handler.annotation.Header";
    private static final String HEADERS = MESSAGING + "handler.annotation.Headers";
    private static final String PAYLOAD = MESSAGING + "handler.annotation.Payload";

    private static final String USE_RECORD = "Take the value, or a ConsumerRecord.";
    private static final String USE_HEADERS = "Take org.apache.kafka.common.header.Headers, without an annotation.";

    /** Parameter types that spring-kafka would supply itself, and that binding would mistake for a JSON payload. */
    private static final Map<String, String> TYPES = Map.of(
            KAFKA + "support.Acknowledgment",
            "Import io.penstock.listener.Acknowledgment instead.",
            KAFKA + "support.KafkaNull",
            "Make the value's parameter @Nullable.",
            KAFKA + "listener.adapter.ConsumerRecordMetadata",
            "Take a RecordInfo.",
            MESSAGING + "MessageHeaders",
            USE_HEADERS,
            "org.apache.kafka.clients.consumer.ConsumerRecords",
            "Take a List<ConsumerRecord<K, V>>.",
            "org.apache.kafka.clients.consumer.Consumer",
            "Use the ListenerRegistry bean to pause and seek.");

    private static final Set<String> SUPERTYPES =
            Set.of(MESSAGING + "Message", MESSAGING + "support.MessageHeaderAccessor");

    private MessagingParameters() {}

    public static boolean isHeader(MergedAnnotations annotations) {
        return annotations.isPresent(HEADER);
    }

    public static boolean isPayload(MergedAnnotations annotations) {
        return annotations.isPresent(PAYLOAD);
    }

    /** As written, so it may be empty or hold placeholders. */
    public static Optional<String> headerName(MergedAnnotations annotations) {
        return find(annotations, HEADER).map(header -> header.getString("value"));
    }

    /** What a missing header stands for, as written. */
    public static Optional<String> defaultValue(MergedAnnotations annotations, Class<?> type) {
        return find(annotations, HEADER).flatMap(header -> {
            String text = header.getString("defaultValue");
            // A constant, so this does not link to spring-messaging.
            if (!text.equals(ValueConstants.DEFAULT_NONE)) {
                return Optional.of(text);
            }
            return type == boolean.class && !header.getBoolean("required") ? Optional.of("false") : Optional.empty();
        });
    }

    /**
     * Whether the annotations let the part be absent.
     *
     * @param keysOfABatch whose list spring-kafka fills with null for a record that has no key
     */
    public static boolean isOptional(MergedAnnotations annotations, boolean keysOfABatch) {
        return (keysOfABatch && isHeader(annotations))
                || defaultValue(annotations, Object.class).isPresent()
                || Stream.of(HEADER, PAYLOAD)
                        .flatMap(name -> find(annotations, name).stream())
                        .anyMatch(annotation -> !annotation.getBoolean("required"));
    }

    /** Whether spring-kafka makes this type of a header's bytes as a big-endian number, unless it is listed as JSON. */
    public static boolean readsAsBinary(MergedAnnotations annotations, Class<?> boxed) {
        return isHeader(annotations)
                && Set.of(Long.class, Integer.class, Short.class, Byte.class).contains(boxed);
    }

    /** What to do instead, if such a parameter has no meaning here. */
    public static Optional<String> replacement(MergedAnnotations annotations, Class<?> type) {
        if (annotations.isPresent(HEADERS)) {
            return Optional.of(USE_HEADERS);
        }
        if (find(annotations, PAYLOAD)
                .filter(payload -> !payload.getString("value").isEmpty())
                .isPresent()) {
            return Optional.of("The expression in @Payload is not evaluated. " + USE_RECORD);
        }
        return Optional.ofNullable(TYPES.get(type.getName()))
                .or(() -> OptionalLibraryTypes.of(type).anyMatch(SUPERTYPES::contains)
                        ? Optional.of(USE_RECORD)
                        : Optional.empty());
    }

    private static Optional<MergedAnnotation<Annotation>> find(MergedAnnotations annotations, String name) {
        return Optional.of(annotations.get(name)).filter(MergedAnnotation::isPresent);
    }
}
