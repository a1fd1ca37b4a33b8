package io.penstock.internal.group;

import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * Runs the calls into a classic member's assignors, which may be the application's code. The engine thread calls these
 * methods, so they must not block.
 */
public interface AssignorRunner {

    /** Runs assignors on the engine thread, for callers that have no polling thread on which to run them. */
    AssignorRunner ON_ENGINE_THREAD = new AssignorRunner() {
        @Override
        public <T> CompletableFuture<T> submit(Supplier<T> call, boolean holdsUpCommits) {
            return CompletableFuture.supplyAsync(call, Runnable::run);
        }

        @Override
        public void runBeforeNextOnAssigned(Runnable call) {
            call.run();
        }
    };

    /**
     * Runs a call that the join cannot go on without. The engine cancels the result when it no longer needs it.
     *
     * @param holdsUpCommits whether the coordinator may refuse commits until the join has ended, so that a thread which
     *     waits for a commit has to run this call meanwhile
     */
    <T> CompletableFuture<T> submit(Supplier<T> call, boolean holdsUpCommits);

    /** Runs a call that belongs to the {@code onAssigned} which follows at once. Nothing may come between the two. */
    void runBeforeNextOnAssigned(Runnable call);
}
