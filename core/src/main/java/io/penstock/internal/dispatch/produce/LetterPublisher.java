package io.penstock.internal.dispatch.produce;

import io.penstock.internal.record.RecordBlock;
import io.penstock.listener.RecordInfo;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Where dead letters go. Safe on any thread. */
public interface LetterPublisher {

    /**
     * Makes one try.
     *
     * @param block holds the record at {@code index}, and must not change until {@code done} is called
     * @param done gets null once the broker has the letter; never called on the caller's thread
     */
    void send(
            RecordBlock block,
            int index,
            RecordInfo info,
            FailureDescription diagnosis,
            Consumer<@Nullable Throwable> done);

    /** Letters not yet acknowledged are given up; their records are uncommitted. */
    CompletableFuture<Void> close();
}
