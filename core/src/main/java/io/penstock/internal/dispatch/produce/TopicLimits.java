package io.penstock.internal.dispatch.produce;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.errors.InvalidTimestampException;
import org.apache.kafka.common.errors.RecordBatchTooLargeException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.jspecify.annotations.Nullable;

/**
 * Which results one topic is known to accept: by its settings, and by what it has accepted and refused since they were
 * read. Changes are guarded by its monitor, and the questions that every result asks need none.
 */
final class TopicLimits {

    /** A refusal may have been cured, so it is put to the test again this long after it has first held a result back. */
    private static final long REFUSAL_NANOS = TimeUnit.SECONDS.toNanos(30);

    private static final int MAX_REFUSALS = 1000;
    private static final long SIMILAR_TIME_MS = TimeUnit.MINUTES.toMillis(1);

    private final String topic;
    private final int maxRequestBytes;
    private final boolean compressed;

    private volatile @Nullable TopicFacts facts;
    private volatile Proven proven = Proven.NOTHING;
    private volatile List<Refusal> refusals = List.of();

    /** A result is accepted for sure if it stays within these bounds. */
    private record Proven(long bytes, boolean withoutKey, long oldestTimestamp, long newestTimestamp) {

        static final Proven NOTHING = new Proven(0, false, Long.MAX_VALUE, Long.MIN_VALUE);
    }

    /** Stands for a refused result and those like it, since a second call rarely returns the very same bytes. */
    private static final class Refusal {

        private final Predicate<ProducerRecord<byte[], byte[]>> resembles;
        private final Throwable cause;
        private @Nullable Long firstUsedAt;

        private Refusal(Predicate<ProducerRecord<byte[], byte[]>> resembles, Throwable cause) {
            this.resembles = resembles;
            this.cause = cause;
        }
    }

    /** The last two arguments describe the producer. */
    TopicLimits(String topic, int maxRequestBytes, boolean compressed) {
        this.topic = topic;
        this.maxRequestBytes = maxRequestBytes;
        this.compressed = compressed;
    }

    /** Null while the topic is not known to exist. */
    @Nullable
    TopicFacts facts() {
        return facts;
    }

    synchronized void learn(@Nullable TopicFacts latest) {
        if (!Objects.equals(facts, latest)) {
            Integer maxBytes = latest == null ? null : latest.maxBatchBytes();
            proven = latest == null || maxBytes == null
                    ? Proven.NOTHING
                    : new Proven(
                            Math.min(maxBytes, maxRequestBytes), !latest.needsKeys(), Long.MAX_VALUE, Long.MIN_VALUE);
            refusals = facts == null ? refusals : List.of();
            facts = latest;
        }
    }

    /** Null unless it is certain that the result would be refused. */
    @Nullable
    ResultRefusedException objectionTo(ProducerRecord<byte[], byte[]> result) {
        TopicFacts known = facts;
        if (isTooLarge(result)) {
            boolean ofTopic = mostBytes() < maxRequestBytes;
            return new ResultRefusedException(
                    topic,
                    "it takes " + ResultSize.atLeast(result) + " bytes, and "
                            + (ofTopic ? "the topic's max.message.bytes" : "producer.max.request.size") + " is "
                            + mostBytes());
        }
        if (known == null) {
            return null;
        }
        if (known.needsKeys() && result.key() == null) {
            return new ResultRefusedException(topic, "it has no key, and the topic is compacted");
        }
        Integer partition = result.partition();
        return partition == null || partition < known.partitions()
                ? null
                : new ResultRefusedException(
                        topic, "it names partition " + partition + ", and the topic has " + known.partitions());
    }

    private boolean isTooLarge(ProducerRecord<byte[], byte[]> result) {
        return ResultSize.atLeast(result) > mostBytes();
    }

    /** The topic's limit applies after compression, and the producer's before. */
    private int mostBytes() {
        TopicFacts known = facts;
        Integer ofTopic = known == null || compressed ? null : known.maxBatchBytes();
        return ofTopic == null ? maxRequestBytes : Math.min(ofTopic, maxRequestBytes);
    }

    /** Whether the topic has shown that it accepts results like this one. */
    boolean isProven(ProducerRecord<byte[], byte[]> result) {
        Proven bounds = proven;
        Long timestamp = result.timestamp();
        return ResultSize.atMost(result) <= bounds.bytes()
                && (result.key() != null || bounds.withoutKey())
                && (timestamp == null || (timestamp >= bounds.oldestTimestamp() && !isTooNew(timestamp, bounds)));
    }

    private static boolean isTooNew(long timestamp, Proven bounds) {
        return timestamp > bounds.newestTimestamp() && timestamp > System.currentTimeMillis();
    }

    /** The broker's reason for refusing a result like this one lately, or null. */
    @Nullable
    Throwable refusalOf(ProducerRecord<byte[], byte[]> result, LongSupplier nanos) {
        return refusals.isEmpty() ? null : findRefusal(result, nanos.getAsLong());
    }

    private synchronized @Nullable Throwable findRefusal(ProducerRecord<byte[], byte[]> result, long now) {
        refusals = refusals.stream()
                .filter(refusal -> refusal.firstUsedAt == null || now - refusal.firstUsedAt < REFUSAL_NANOS)
                .toList();
        for (Refusal refusal : refusals) {
            if (refusal.resembles.test(result)) {
                refusal.firstUsedAt = Objects.requireNonNullElse(refusal.firstUsedAt, now);
                return refusal.cause;
            }
        }
        return null;
    }

    synchronized void accepted(ProducerRecord<byte[], byte[]> result) {
        Proven before = proven;
        Long timestamp = result.timestamp();
        // That one large result has shrunk enough says nothing about the next.
        long bytes = compressed ? Math.min(ResultSize.atMost(result), maxBatchBytes()) : ResultSize.atMost(result);
        proven = new Proven(
                Math.max(before.bytes(), bytes),
                before.withoutKey() || result.key() == null,
                // Records come in about the order of their timestamps, and each new low would cost a round trip.
                timestamp == null
                        ? before.oldestTimestamp()
                        : Math.min(before.oldestTimestamp(), timestamp - SIMILAR_TIME_MS),
                timestamp == null ? before.newestTimestamp() : Math.max(before.newestTimestamp(), timestamp));
    }

    /** The topic's limit if it is known, and otherwise what any topic accepts. */
    int maxBatchBytes() {
        TopicFacts known = facts;
        return Objects.requireNonNullElse(
                known == null ? null : known.maxBatchBytes(), ProducerSettings.USUAL_BATCH_BYTES);
    }

    /** The second argument says whether the result was compressed. */
    synchronized void refused(ProducerRecord<byte[], byte[]> result, boolean wasCompressed, Throwable cause) {
        if (isProven(result)) {
            proven = Proven.NOTHING;
        }
        Refusal refusal = new Refusal(likeness(result, wasCompressed || compressed, cause), cause);
        refusals = Stream.concat(Stream.of(refusal), refusals.stream())
                .limit(MAX_REFUSALS)
                .toList();
    }

    private static Predicate<ProducerRecord<byte[], byte[]>> likeness(
            ProducerRecord<byte[], byte[]> refused, boolean wasCompressed, Throwable cause) {
        long size = ResultSize.atLeast(refused);
        int key = Arrays.hashCode(refused.key());
        Long timestamp = refused.timestamp();
        if (isAboutSize(cause)) {
            return other -> {
                long otherSize = ResultSize.atLeast(other);
                return (otherSize >= size - size / 100 && Arrays.hashCode(other.key()) == key)
                        || (otherSize >= size && !wasCompressed);
            };
        }
        if (cause instanceof InvalidTimestampException && timestamp != null) {
            boolean tooNew = timestamp > System.currentTimeMillis();
            return other -> other.timestamp() != null
                    && (tooNew
                            ? other.timestamp() > timestamp - SIMILAR_TIME_MS
                            : other.timestamp() < timestamp + SIMILAR_TIME_MS);
        }
        return refused.key() == null
                ? other -> other.key() == null
                : other -> Arrays.hashCode(other.key()) == key && ResultSize.atLeast(other) == size;
    }

    static boolean isAboutSize(Throwable error) {
        return error instanceof RecordTooLargeException || error instanceof RecordBatchTooLargeException;
    }

    /** Whether a producer's error lies with the one record that it was reported for. */
    static boolean isRefusal(Throwable error) {
        return isAboutSize(error)
                || error instanceof InvalidRecordException
                || error instanceof InvalidTimestampException;
    }
}
