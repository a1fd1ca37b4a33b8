package io.penstock.internal.dispatch.execute;

import io.penstock.internal.dispatch.CallObserver;
import io.penstock.internal.dispatch.produce.Publisher;
import io.penstock.internal.dispatch.queue.Outbox;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** Decides whether a call's results let its records finish. Safe on any thread, and never used under the lock. */
record ResultAdmission(Publisher publisher) {

    /** What a handler that publishes has returned, with the trace put into it. */
    static List<ProducerRecord<byte[], byte[]>> traced(@Nullable Object value, CallObserver.Span span) {
        List<ProducerRecord<byte[], byte[]>> results = resultsIn(value);
        if (!results.isEmpty()) {
            span.publishing(results);
        }
        return results;
    }

    @SuppressWarnings("unchecked") // RecordHandler.publishes() promises this type.
    static List<ProducerRecord<byte[], byte[]>> resultsIn(@Nullable Object value) {
        return value == null ? List.of() : (List<ProducerRecord<byte[], byte[]>>) value;
    }

    /**
     * Completes with the results that are left for the outbox, or fails if one cannot be stored. The earlier calls of the
     * thread must have been settled, so that their results go first.
     */
    CompletionStage<List<ProducerRecord<byte[], byte[]>>> admit(
            List<ProducerRecord<byte[], byte[]>> results, Outbox.Carrier carrier) {
        if (publisher.admits(results)) {
            return CompletableFuture.completedFuture(results);
        }
        return publisher
                .check(results)
                .thenCompose(inDoubt -> inDoubt ? carrier.tryOut(results) : CompletableFuture.completedFuture(false))
                .thenApply(sent -> sent ? List.of() : results);
    }
}
