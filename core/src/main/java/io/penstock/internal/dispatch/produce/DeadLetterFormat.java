package io.penstock.internal.dispatch.produce;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.listener.RecordInfo;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.record.TimestampType;
import org.jspecify.annotations.Nullable;

/**
 * A dead letter's topic and headers, which are spring-kafka's, plus the listener's id and the number of attempts. Every
 * later release must read them.
 *
 * @param fixedTopic null for one dead-letter topic per source topic
 * @param replaying whether the records are dead letters themselves, which keep their topic and their origin
 */
public record DeadLetterFormat(
        String listenerId, String groupId, @Nullable String fixedTopic, boolean replaying) {

    private static final String ORIGINAL = "kafka_dlt-original-";
    private static final String TOPIC = ORIGINAL + "topic";
    private static final String PARTITION = ORIGINAL + "partition";
    private static final String OFFSET = ORIGINAL + "offset";
    private static final String TIMESTAMP = ORIGINAL + "timestamp";
    private static final String TIMESTAMP_TYPE = ORIGINAL + "timestamp-type";
    private static final String GROUP = ORIGINAL + "consumer-group";
    private static final String EXCEPTION = "kafka_dlt-exception-";
    private static final String KEY_EXCEPTION = "kafka_dlt-key-exception-";
    private static final String LISTENER = "penstock_dlt-listener";
    private static final String ATTEMPTS = "penstock_dlt-attempts";

    public static DeadLetterFormat of(DispatchSettings settings, boolean replaying) {
        return new DeadLetterFormat(settings.id(), settings.groupId(), settings.deadLetterTopic(), replaying);
    }

    public String topicFor(String sourceTopic) {
        return replaying ? sourceTopic : Objects.requireNonNullElse(fixedTopic, sourceTopic + "-dlt");
    }

    Headers headers(Headers own, RecordInfo record, FailureDescription diagnosis) {
        Headers headers = new RecordHeaders();
        for (Header header : own) {
            if (!isReplaced(header.key())) {
                headers.add(header);
            }
        }
        if (!replaying) {
            headers.add(TOPIC, text(record.topic()))
                    .add(PARTITION, int32(record.partition()))
                    .add(OFFSET, int64(record.offset()))
                    .add(TIMESTAMP, int64(record.timestamp()))
                    .add(TIMESTAMP_TYPE, text(record.timestampType().toString()))
                    .add(GROUP, text(groupId));
        }
        String family = diagnosis.ofKey() ? KEY_EXCEPTION : EXCEPTION;
        return headers.add(family + "fqcn", text(diagnosis.type()))
                .add(EXCEPTION + "cause-fqcn", text(diagnosis.causeType()))
                .add(family + "message", text(diagnosis.message()))
                .add(family + "stacktrace", text(diagnosis.stackTrace()))
                .add(LISTENER, text(listenerId))
                .add(ATTEMPTS, int32(record.attempt()));
    }

    private boolean isReplaced(String key) {
        return key.startsWith(EXCEPTION)
                || key.startsWith(KEY_EXCEPTION)
                || key.equals(LISTENER)
                || key.equals(ATTEMPTS)
                || (!replaying && key.startsWith(ORIGINAL));
    }

    /**
     * Where a dead letter came from, or null if it is not this listener's. One that spring-kafka wrote names no listener,
     * and counts if it has this group and one of these topics.
     */
    public @Nullable RecordInfo origin(Headers headers, Set<String> topics, int attempt) {
        String topic = readText(headers, TOPIC);
        String listener = readText(headers, LISTENER);
        ByteBuffer partition = read(headers, PARTITION, Integer.BYTES);
        ByteBuffer offset = read(headers, OFFSET, Long.BYTES);
        ByteBuffer timestamp = read(headers, TIMESTAMP, Long.BYTES);
        if (topic == null
                || partition == null
                || offset == null
                || timestamp == null
                || !groupId.equals(readText(headers, GROUP))
                || !(listener == null ? topics.contains(topic) : listener.equals(listenerId))) {
            return null;
        }
        TimestampType type = TimestampType.LOG_APPEND_TIME.toString().equals(readText(headers, TIMESTAMP_TYPE))
                ? TimestampType.LOG_APPEND_TIME
                : TimestampType.CREATE_TIME;
        return new RecordInfo(topic, partition.getInt(), offset.getLong(), timestamp.getLong(), type, attempt);
    }

    private static @Nullable String readText(Headers headers, String key) {
        Header header = headers.lastHeader(key);
        return header == null || header.value() == null ? null : new String(header.value(), UTF_8);
    }

    private static @Nullable ByteBuffer read(Headers headers, String key, int length) {
        Header header = headers.lastHeader(key);
        return header == null || header.value() == null || header.value().length != length
                ? null
                : ByteBuffer.wrap(header.value());
    }

    private static byte[] text(String value) {
        return value.getBytes(UTF_8);
    }

    private static byte[] int32(int value) {
        return ByteBuffer.allocate(Integer.BYTES).putInt(value).array();
    }

    private static byte[] int64(long value) {
        return ByteBuffer.allocate(Long.BYTES).putLong(value).array();
    }
}
