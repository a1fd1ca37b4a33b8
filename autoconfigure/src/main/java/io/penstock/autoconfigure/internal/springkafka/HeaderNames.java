package io.penstock.autoconfigure.internal.springkafka;

import io.penstock.listener.RecordInfo;
import java.math.BigInteger;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** The header names to which spring-kafka gives a meaning of its own. */
public final class HeaderNames {

    /** Lists the headers that spring-kafka's mapper wrote, each with the class of its value. */
    public static final String JSON_TYPES = "spring_json_header_types";

    private static final String TAKE_HEADERS =
            "Take org.apache.kafka.common.header.Headers, or a List of them for a batch, without an annotation.";
    private static final String SEE_POLICY = "A record that cannot be read goes to the failure policy instead.";

    private static final Map<String, Class<?>> BINARY = Map.of(
            "kafka_dlt-original-partition", Integer.class,
            "kafka_dlt-original-offset", Long.class,
            "kafka_dlt-original-timestamp", Long.class,
            "kafka_original-partition", Integer.class,
            "kafka_original-offset", Long.class,
            "kafka_original-timestamp", Long.class,
            "kafka_replyPartition", Integer.class,
            "retry_topic-attempts", Integer.class,
            "retry_topic-backoff-timestamp", BigInteger.class,
            "retry_topic-original-timestamp", BigInteger.class);

    /** Objects that spring-kafka's container hands over as if they were headers. */
    private static final Map<String, String> OF_THE_CONTAINER = Map.of(
            "kafka_batchConvertedHeaders",
            TAKE_HEADERS,
            "kafka_nativeHeaders",
            TAKE_HEADERS,
            "kafka_data",
            "Take a ConsumerRecord.",
            "kafka_recordMetadata",
            "Take a RecordInfo.",
            "kafka_listenerInfo",
            "Inject what you gave as info into the bean.",
            "kafka_acknowledgment",
            "Take an io.penstock.listener.Acknowledgment, without an annotation.",
            "kafka_consumer",
            "Use the ListenerRegistry bean to pause and seek.",
            "kafka_conversionFailures",
            SEE_POLICY,
            "springDeserializerExceptionKey",
            SEE_POLICY,
            "springDeserializerExceptionValue",
            SEE_POLICY);

    /** Names that only say where a message is to be sent, and their counterparts for one that was received. */
    private static final Map<String, String> FOR_SENDING = Map.of(
            "kafka_topic", "RECEIVED_TOPIC",
            "kafka_messageKey", "RECEIVED_KEY",
            "kafka_partitionId", "RECEIVED_PARTITION",
            "kafka_timestamp", "RECEIVED_TIMESTAMP");

    private HeaderNames() {}

    /** A fact about a record that spring-kafka's listeners ask for as if it were a header. */
    public record Metadata(boolean isNumber, Function<RecordInfo, Object> read) {}

    public static boolean isKey(String name) {
        return name.equals("kafka_receivedMessageKey");
    }

    public static Optional<Metadata> metadata(String name, String groupId) {
        return Optional.ofNullable(
                switch (name) {
                    case "kafka_receivedTopic" -> new Metadata(false, RecordInfo::topic);
                    case "kafka_receivedPartitionId" -> new Metadata(true, RecordInfo::partition);
                    case "kafka_offset" -> new Metadata(true, RecordInfo::offset);
                    case "kafka_receivedTimestamp" -> new Metadata(true, RecordInfo::timestamp);
                    case "kafka_timestampType" ->
                        new Metadata(false, info -> info.timestampType().name());
                    case "kafka_deliveryAttempt" -> new Metadata(true, RecordInfo::attempt);
                    case "kafka_groupId" -> new Metadata(false, info -> groupId);
                    default -> null;
                });
    }

    /** The type of the big-endian number that a header of this name always holds. */
    public static Optional<Class<?>> binaryType(String name) {
        return Optional.ofNullable(BINARY.get(name));
    }

    /**
     * What to do instead, if no record can have what this name stands for.
     *
     * @param byMessaging whether spring-messaging's annotation asks; other tools do write headers such as kafka_topic
     */
    public static Optional<String> replacement(String name, boolean byMessaging) {
        return Optional.ofNullable(OF_THE_CONTAINER.get(name))
                .or(() -> Optional.ofNullable(byMessaging ? FOR_SENDING.get(name) : null)
                        .map(received -> "That name is for sending; use KafkaHeaders." + received + "."));
    }
}
