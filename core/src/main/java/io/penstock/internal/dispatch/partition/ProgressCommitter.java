package io.penstock.internal.dispatch.partition;

import io.penstock.internal.dispatch.execute.DispatchContext;
import io.penstock.internal.dispatch.time.Alarm;
import io.penstock.internal.support.Causes;
import io.penstock.internal.support.LogBudget;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides when one member's progress is stored: soon after it moves, once an hour regardless, and at a hand-over. Owned by
 * the control thread.
 */
final class ProgressCommitter {

    private static final Logger LOG = LoggerFactory.getLogger(ProgressCommitter.class);

    /** The broker expires the offsets of a group without members, which is what assignment by hand looks like. */
    private static final Duration REFRESH_INTERVAL = Duration.ofHours(1);

    private final DispatchContext context;
    private final ProgressStore store;
    private final Collection<PartitionAssignment> assignments;
    private final Alarm alarm;
    private final LogBudget lines = new LogBudget(2);
    private boolean inFlight;
    private boolean wantedAgain;

    /** The collection is a live view of the member's assignments. */
    ProgressCommitter(DispatchContext context, ProgressStore store, Collection<PartitionAssignment> assignments) {
        this.context = context;
        this.store = store;
        this.assignments = assignments;
        alarm = new Alarm(context.control(), context.settings().commitInterval(), this::commitChanges);
    }

    void start() {
        store.start();
        context.control()
                .every(
                        REFRESH_INTERVAL,
                        () -> PartitionAssignment.progressOf(assignments).forEach(StoredProgress::distrust));
    }

    /** Has the changes committed within the commit interval. Safe on any thread. */
    void progressed() {
        alarm.set();
    }

    /** Does not wait for the commit interval. */
    void commitSoon() {
        context.control().execute(this::commitChanges);
    }

    private void commitChanges() {
        if (inFlight) {
            wantedAgain = true;
            return;
        }
        wantedAgain = false;
        inFlight = true;
        store.storeChanges().whenComplete((stored, error) -> {
            inFlight = false;
            if (error != null && !ProgressStore.isTooLarge(error) && lines.allowsLine()) {
                LOG.warn(
                        "[{}] A commit failed and will be repeated: {}",
                        context.id(),
                        Causes.describe(Causes.unwrap(error)));
            }
            if (wantedAgain && error == null) {
                commitSoon();
            }
        });
    }

    /** Completes normally even if the commit fails, since repeated calls are the worst that can follow. */
    CompletableFuture<Void> commitLast(List<PartitionAssignment> leaving, Duration timeout) {
        return store.storeLast(leaving, timeout).exceptionally(error -> {
            LOG.warn(
                    "[{}] The last commit for {} failed, so the next owner may repeat records: {}",
                    context.id(),
                    PartitionAssignment.partitions(leaving),
                    Causes.describe(Causes.unwrap(error)));
            return null;
        });
    }
}
