package io.penstock.internal.dispatch.produce;

import io.penstock.internal.support.JvmMemory;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Limits how many large letters a process writes at once, since each takes direct memory of its size. Guarded by its own
 * monitor.
 */
final class LargeLetterTurns {

    private static final long DIRECT_BYTES_PER_TURN = 16 << 20;

    static final LargeLetterTurns PROCESS =
            new LargeLetterTurns(Math.max(1, JvmMemory.LIMITS.direct() / DIRECT_BYTES_PER_TURN));

    private final long atOnce;
    /** In the order of their requests. The first ones have been granted. */
    private final List<CompletableFuture<Void>> turns = new ArrayList<>();

    LargeLetterTurns(long atOnce) {
        this.atOnce = atOnce;
    }

    /** Completes when the turn has come. It must be ended, whether or not it has. */
    synchronized CompletableFuture<Void> request() {
        CompletableFuture<Void> turn = new CompletableFuture<>();
        turns.add(turn);
        grant();
        return turn;
    }

    synchronized void end(CompletableFuture<Void> turn) {
        turns.removeIf(other -> other == turn);
        grant();
    }

    private void grant() {
        turns.stream().limit(atOnce).toList().forEach(turn -> turn.complete(null));
    }
}
