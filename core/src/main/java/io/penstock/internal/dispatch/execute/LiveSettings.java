package io.penstock.internal.dispatch.execute;

import io.penstock.internal.dispatch.DispatchSettings;
import java.util.Collection;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.TopicPartition;

/** What a user can change while a listener runs. It outlives a stop. Safe on any thread. */
public final class LiveSettings {

    private final Set<TopicPartition> pausedPartitions = ConcurrentHashMap.newKeySet();
    private final BooleanSupplier pausedElsewhere;
    private volatile boolean paused;
    private volatile int workers;
    private volatile double rateLimit;

    public LiveSettings(DispatchSettings settings) {
        this(settings, () -> false);
    }

    /** For work that must also rest while something else is paused. */
    public LiveSettings(DispatchSettings settings, BooleanSupplier pausedElsewhere) {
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

    public void setWorkers(int count) {
        DispatchSettings.checkWorkers(count);
        workers = count;
    }

    public double rateLimit() {
        return rateLimit;
    }

    public void setRateLimit(double recordsPerSecond) {
        DispatchSettings.checkRateLimit(recordsPerSecond);
        rateLimit = recordsPerSecond;
    }
}
