package io.penstock.internal.support;

import java.util.Locale;
import java.util.concurrent.Executor;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.config.AbstractConfig;
import org.jspecify.annotations.Nullable;

/**
 * What every step of one engine shares.
 *
 * @param mailbox runs a task on the engine thread; safe on any thread
 * @param dispatching whether the caller is a dispatcher, not code that polls
 */
public record StepContext(
        AbstractConfig config,
        LoopClock clock,
        CurrentProblems problems,
        Standstills standstills,
        Executor mailbox,
        boolean dispatching) {

    public String clientId() {
        return config.getString(ConsumerConfig.CLIENT_ID_CONFIG);
    }

    public @Nullable String groupId() {
        return config.getString(ConsumerConfig.GROUP_ID_CONFIG);
    }

    public IsolationLevel isolationLevel() {
        return IsolationLevel.valueOf(
                config.getString(ConsumerConfig.ISOLATION_LEVEL_CONFIG).toUpperCase(Locale.ROOT));
    }

    public Backoff newBackoff() {
        return new Backoff(
                clock,
                config.getLong(ConsumerConfig.RETRY_BACKOFF_MS_CONFIG),
                config.getLong(ConsumerConfig.RETRY_BACKOFF_MAX_MS_CONFIG));
    }

    /** Leaves out the settings, because they may hold secrets. */
    @Override
    public String toString() {
        return clientId();
    }
}
