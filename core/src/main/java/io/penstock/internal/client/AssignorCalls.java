package io.penstock.internal.client;

import io.penstock.internal.group.AssignorRunner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs the assignors on the thread that polls, as KafkaConsumer does, because they may call the consumer and share state
 * with the poll loop. Those of Kafka Streams do both. The engine thread calls the methods of {@link AssignorRunner} and
 * {@link #takeAnnouncement}; the caller's thread owns the rest.
 */
final class AssignorCalls implements AssignorRunner {

    private record Call<T>(Supplier<T> body, boolean holdsUpCommits, CompletableFuture<T> result) {

        void run() {
            try {
                if (!result.isCancelled()) {
                    result.complete(body.get());
                }
            } catch (RuntimeException | Error e) {
                result.completeExceptionally(e);
                throw e;
            }
        }
    }

    private final WakeableWait waiter;

    /** The engine waits for one call at a time, and cancels it before it submits another. */
    private final AtomicReference<@Nullable Call<?>> waiting = new AtomicReference<>();

    private @Nullable Runnable announcement;
    private @Nullable RuntimeException failureForNextPoll;
    private boolean running;

    AssignorCalls(WakeableWait waiter) {
        this.waiter = waiter;
    }

    @Override
    public <T> CompletableFuture<T> submit(Supplier<T> call, boolean holdsUpCommits) {
        CompletableFuture<T> result = new CompletableFuture<>();
        waiting.set(new Call<>(call, holdsUpCommits, result));
        waiter.signal();
        return result;
    }

    @Override
    public void runBeforeNextOnAssigned(Runnable call) {
        announcement = call;
    }

    /** The call that belongs to the assignment which the engine is delivering now. */
    @Nullable
    Runnable takeAnnouncement() {
        Runnable call = announcement;
        announcement = null;
        return call;
    }

    boolean isRunning() {
        return running;
    }

    /**
     * Runs the call that waits, if there is one, after the rebalance's earlier steps. What the assignor throws leaves the
     * poll, and so does what it has thrown since the last poll.
     */
    void runInPollAfter(Runnable earlierSteps) {
        throwEarlierFailure();
        Call<?> call;
        do {
            // The call is read before the rebalance steps run, so that a call that arrives meanwhile cannot overtake
            // the steps before it.
            call = running ? null : waiting.get();
            earlierSteps.run();
            run(call);
            // A wait inside a callback or an assignor may have used up the signal for what has come since.
        } while (call != null || (!running && waiting.get() != null));
    }

    private void throwEarlierFailure() {
        RuntimeException failure = failureForNextPoll;
        failureForNextPoll = null;
        if (failure != null) {
            throw failure;
        }
    }

    /** Runs a call that commits are waiting for. What the assignor throws is kept, since it is not the commit's failure. */
    void runIfHoldingUpCommits() {
        Call<?> call = waiting.get();
        try {
            run(call != null && call.holdsUpCommits() ? call : null);
        } catch (RuntimeException e) {
            failureForNextPoll = e;
        }
    }

    private void run(@Nullable Call<?> call) {
        if (call != null && !running && waiting.compareAndSet(call, null)) {
            running = true;
            try {
                call.run();
            } finally {
                running = false;
            }
        }
    }
}
