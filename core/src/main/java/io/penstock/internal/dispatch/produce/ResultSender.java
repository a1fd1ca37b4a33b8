package io.penstock.internal.dispatch.produce;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Writes results at least once. Its caller waits for each answer before the next request. */
public interface ResultSender {

    /** Keeps their order. The future completes normally, on any thread. */
    CompletableFuture<SendOutcome> send(List<ProducerRecord<byte[], byte[]>> results);

    /** As {@link #send}, for results that were in doubt. Once they are accepted, others like them no longer are. */
    CompletableFuture<SendOutcome> tryOut(List<ProducerRecord<byte[], byte[]>> results);
}
