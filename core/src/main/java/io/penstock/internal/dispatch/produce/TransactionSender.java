package io.penstock.internal.dispatch.produce;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/** Writes results and offsets in transactions. Its caller waits for each answer before the next request. */
public interface TransactionSender {

    /**
     * Connects in the background, so that the first transaction need not. That also ends a transaction which a predecessor
     * with the same id has left open. A failure is left for the first transaction to meet again.
     */
    void prepare();

    /**
     * Runs one transaction. The future completes normally, on any thread.
     *
     * @param member whose generation the coordinator checks
     */
    CompletableFuture<SendOutcome> commit(
            List<ProducerRecord<byte[], byte[]>> results,
            Map<TopicPartition, OffsetAndMetadata> offsets,
            ConsumerGroupMetadata member);

    /** Ends the last transaction for good, so that the group's offsets show its outcome. The answer has a cause if that fails. */
    CompletableFuture<SendOutcome> settle();
}
