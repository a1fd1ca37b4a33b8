package io.penstock.internal.dispatch.produce;

import io.penstock.internal.record.RecordBlock;
import io.penstock.listener.RecordInfo;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** Where a listener's results and dead letters go. Safe on any thread. */
public interface Publisher {

    /**
     * Makes one try at a dead letter. Under exactly-once it only prepares the letter, which belongs in a transaction.
     *
     * @param block holds the record at {@code index}, and must not change until the future has completed
     * @return what remains to be sent with the record's progress: the letter, or nothing if the broker has it
     */
    CompletableFuture<List<ProducerRecord<byte[], byte[]>>> sendLetter(
            RecordBlock block, int index, RecordInfo info, FailureDescription diagnosis);

    /** Whether a record may be finished with these results at once, without a {@link #check}. It does not block. */
    boolean admits(List<ProducerRecord<byte[], byte[]>> results);

    /**
     * Finds out what their topics accept. The future fails with the exception that is to be their record's failure.
     *
     * @return whether only the broker can tell, so that they should be sent before their record is finished
     */
    CompletableFuture<Boolean> check(List<ProducerRecord<byte[], byte[]>> results);

    /** For one group member. It makes no connection before it is used. */
    ResultSender resultSender(String clientId);

    /**
     * For one group member. It makes no connection before it is prepared or used.
     *
     * @param instanceId that of a static member, whose successor then ends its open transaction at once
     */
    TransactionSender transactionSender(String clientId, @Nullable String instanceId);

    /** Also closes the senders. What the broker has not acknowledged is given up; its records are uncommitted. */
    CompletableFuture<Void> close();
}
