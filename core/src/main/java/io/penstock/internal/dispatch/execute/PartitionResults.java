package io.penstock.internal.dispatch.execute;

import io.penstock.internal.dispatch.Tally;
import io.penstock.internal.dispatch.progress.Progress;
import io.penstock.internal.dispatch.queue.Outbox;
import io.penstock.internal.dispatch.queue.Setback;
import java.util.List;
import java.util.Set;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** One partition's {@link Outbox}, as the member that owns it sees it. Safe on any thread: its methods take the scheduler's lock. */
public final class PartitionResults {

    private final SchedulerLock lock;
    private final DispatchContext context;
    private final Housekeeper housekeeper;
    private final Outbox outbox;

    /** Progress, and the results of exactly the records that it says are finished. */
    public record Sealed(Progress progress, List<ProducerRecord<byte[], byte[]>> results) {}

    PartitionResults(Scheduler scheduler, Housekeeper housekeeper, Outbox outbox) {
        lock = scheduler.lock();
        context = scheduler.context();
        this.housekeeper = housekeeper;
        this.outbox = outbox;
    }

    Outbox outbox() {
        return outbox;
    }

    /** Whether nothing waits, and the last attempt has succeeded. */
    public boolean isSettled() {
        return lock.read(outbox::isSettled);
    }

    /** Begins an attempt, which {@link #stored} or {@link #failed} ends. */
    public List<ProducerRecord<byte[], byte[]>> seal() {
        List<ProducerRecord<byte[], byte[]>> results =
                lock.read(() -> outbox.seal(context.clock().nanos()));
        housekeeper.start();
        return results;
    }

    /** As {@link #seal}, at the very moment at which the work's progress is taken. */
    public Sealed sealWith(PartitionWork work) {
        return lock.read(() -> new Sealed(work.progress(), seal()));
    }

    public void stored() {
        context.tallies().add(Tally.RESULTS, lock.read(outbox::stored));
    }

    /** The second argument holds the results that need not be sent again. */
    public void failed(String why, Set<ProducerRecord<byte[], byte[]>> stored) {
        context.tallies().add(Tally.RESULTS, lock.read(() -> outbox.failed(why, stored)));
    }

    /** The highest offset among the records of the last attempt, or -1. */
    public long highestTriedOffset() {
        return lock.read(outbox::highestTriedOffset);
    }

    public void setSetback(@Nullable Setback setback) {
        lock.execute(() -> outbox.setSetback(setback));
    }

    /** Drops all that waits and all that still comes. */
    public void close() {
        lock.execute(outbox::close);
    }
}
