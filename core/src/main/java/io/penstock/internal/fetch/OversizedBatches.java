package io.penstock.internal.fetch;

import io.penstock.internal.subscription.OwnedPartition;
import io.penstock.internal.support.CurrentProblems;
import io.penstock.internal.wire.ResponseTooLargeException;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Finds the partition behind a fetch response that was too large for the heap, so that only that one waits. The response
 * is refused unread and so names no partition; each that was asked for is then fetched alone, until it has been answered.
 * Owned by the engine thread.
 */
final class OversizedBatches {

    /** Each refusal costs the connection, and with it the fetches of the broker's other partitions a moment. */
    private static final long RETRY_AFTER_MS = 10_000;

    private final CurrentProblems problems;
    private final Set<OwnedPartition> suspects = Collections.newSetFromMap(new WeakHashMap<>());

    OversizedBatches(CurrentProblems problems) {
        this.problems = problems;
    }

    boolean isSuspect(OwnedPartition state) {
        return !suspects.isEmpty() && suspects.contains(state);
    }

    /** The partition that the next fetch should have to itself, if any. */
    @Nullable
    OwnedPartition nextSuspect(List<OwnedPartition> ready) {
        return suspects.isEmpty()
                ? null
                : ready.stream().filter(suspects::contains).findFirst().orElse(null);
    }

    void answered(OwnedPartition state) {
        if (!suspects.isEmpty()) {
            suspects.remove(state);
        }
    }

    void refused(Collection<FetchTarget> targets, ResponseTooLargeException refusal) {
        for (FetchTarget target : targets) {
            OwnedPartition state = target.state();
            suspects.add(state);
            if (targets.size() == 1 && state.isCurrent(target.token())) {
                state.backoff().holdFor(RETRY_AFTER_MS);
                problems.raise(
                        state.subject(),
                        "Cannot fetch the record batch of " + state.partition() + " at offset "
                                + target.from().offset() + ": ",
                        refusal);
            }
        }
    }
}
