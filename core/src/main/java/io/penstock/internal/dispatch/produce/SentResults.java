package io.penstock.internal.dispatch.produce;

import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/**
 * What has become of each of the results that are handed to a producer together. The sending thread owns it, and the
 * producer's thread notes the answers. An answer that is not seen in time counts as a failure.
 */
final class SentResults {

    /**
     * The batch of a result above {@code batch.size} has up to this much room left. If a second result joins it and the
     * broker finds it too large, Kafka's producer splits it into the same batch again, for ever.
     */
    private static final int SLACK_BYTES = 24;

    private final List<ProducerRecord<byte[], byte[]>> results;
    private final boolean[] acknowledged;
    private final AtomicReference<@Nullable Throwable> firstError = new AtomicReference<>();

    /** A producer in a transaction repeats the first refusal for all that it then gives up. */
    private final AtomicReference<@Nullable Refusal> firstRefusal = new AtomicReference<>();

    private record Refusal(int index, Throwable cause) {}

    private record Destination(String topic, @Nullable ByteBuffer key) {}

    SentResults(List<ProducerRecord<byte[], byte[]>> results) {
        this.results = results;
        acknowledged = new boolean[results.size()];
    }

    /** Stops at the first error, since each further send might block in vain. */
    void sendWith(Producer<byte[], byte[]> producer, int batchBytes) {
        boolean afterALargeOne = false;
        for (int i = 0; i < results.size() && !hasFailed(); i++) {
            if (afterALargeOne && ResultSize.atLeast(results.get(i)) < SLACK_BYTES) {
                producer.flush();
                afterALargeOne = false;
            }
            afterALargeOne |= ResultSize.atMost(results.get(i)) > batchBytes;
            int index = i;
            producer.send(results.get(i), (metadata, error) -> answered(index, error));
        }
    }

    private void answered(int index, @Nullable Throwable error) {
        if (error == null) {
            acknowledged[index] = true;
        } else {
            if (TopicLimits.isRefusal(error)) {
                firstRefusal.compareAndSet(null, new Refusal(index, error));
            }
            fail(error);
        }
    }

    boolean hasFailed() {
        return firstError.get() != null;
    }

    void fail(Throwable error) {
        firstError.compareAndSet(null, error);
    }

    SendOutcome outcome() {
        Throwable failure = firstError.get();
        Refusal refusal = firstRefusal.get();
        if (failure == null) {
            return new SendOutcome.Stored();
        }
        return refusal == null
                ? new SendOutcome.Failed(failure, stored())
                : new SendOutcome.Refused(refusal.cause(), results.get(refusal.index()), stored());
    }

    /** A result that got past a failed one of its key is sent again, so that the last one stored is the latest. */
    private Set<ProducerRecord<byte[], byte[]>> stored() {
        Set<ProducerRecord<byte[], byte[]>> stored = Collections.newSetFromMap(new IdentityHashMap<>());
        Set<Destination> broken = new HashSet<>();
        for (int i = 0; i < results.size(); i++) {
            ProducerRecord<byte[], byte[]> result = results.get(i);
            Destination destination =
                    new Destination(result.topic(), result.key() == null ? null : ByteBuffer.wrap(result.key()));
            if (!acknowledged[i]) {
                broken.add(destination);
            } else if (!broken.contains(destination)) {
                stored.add(result);
            }
        }
        return stored;
    }
}
