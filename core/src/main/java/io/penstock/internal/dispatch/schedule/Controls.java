package io.penstock.internal.dispatch.schedule;

import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.dispatch.Tally;
import java.util.Collection;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.TopicPartition;

/** What a user can change while a listener runs, and its counts. They outlive a stop. Safe on any thread. */
public final class Controls {

    private final Set<TopicPartition> pausedPartitions = ConcurrentHashMap.newKeySet();
    private final AtomicLongArray tallies = new AtomicLongArray(Tally.values().length);
    private final BooleanSupplier pausedElsewhere;
    private volatile boolean paused;
    private volatile int workers;
    private volatile double rateLimit;

    public Controls(DispatchSettings settings) {
        this(settings, () -> false);
    }

    /** For work that must also rest while something else is paused. */
    public Controls(DispatchSettings settings, BooleanSupplier pausedElsewhere) {
        this.pausedElsewhere = pausedElsewhere;
        workers = settings.workers();
        rateLimit = settings.rateLimit();
    }

    public boolean isPaused() {
        return paused;
    }

    public boolean isPaused(TopicPartition partition) {
        return paused || pausedElsewhere.getAsBoolean() || pausedPartitions.contains(partition);
    }

    public void pause() {
        paused = true;
    }

    public void pause(Collection<TopicPartition> partitions) {
        pausedPartitions.addAll(partitions);
    }

    public void resume() {
        pausedPartitions.clear();
        paused = false;
    }

    public void resume(Collection<TopicPartition> partitions) {
        partitions.forEach(pausedPartitions::remove);
    }

    public int workers() {
        return workers;
    }

    public void workers(int count) {
        DispatchSettings.checkWorkers(count);
        workers = count;
    }

    public double rateLimit() {
        return rateLimit;
    }

    public void rateLimit(double recordsPerSecond) {
        DispatchSettings.checkRateLimit(recordsPerSecond);
        rateLimit = recordsPerSecond;
    }

    @SuppressWarnings("EnumOrdinal")
    public void add(Tally tally, long amount) {
        if (amount != 0) {
            tallies.addAndGet(tally.ordinal(), amount);
        }
    }

    @SuppressWarnings("EnumOrdinal")
    public long count(Tally tally) {
        return tallies.get(tally.ordinal());
    }
}
