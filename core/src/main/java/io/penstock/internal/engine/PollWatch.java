package io.penstock.internal.engine;

import io.penstock.internal.group.Group;
import io.penstock.internal.support.LoopClock;
import io.penstock.internal.support.StepContext;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.consumer.ConsumerConfig;

/**
 * Keeps a polling consumer in its group only while it polls. The caller's thread writes the time of its last poll; the
 * rest is owned by the engine thread.
 */
final class PollWatch {

    private static final long NOT_YET = -1;

    private final LoopClock clock;
    private final Group group;
    private final int maxIntervalMs;
    private final Runnable wakeEngine;
    private final AtomicLong lastPoll = new AtomicLong(NOT_YET);
    private volatile boolean suspended = true;

    PollWatch(StepContext context, Group group, Runnable wakeEngine) {
        this.clock = context.clock();
        this.group = group;
        this.maxIntervalMs = context.config().getInt(ConsumerConfig.MAX_POLL_INTERVAL_MS_CONFIG);
        this.wakeEngine = wakeEngine;
        group.suspend("it has not polled yet");
    }

    void polled(long now) {
        lastPoll.set(now);
        if (suspended) {
            wakeEngine.run();
        }
    }

    /** After an unsubscribe, the next join waits for a poll again. */
    void forgetPolls() {
        lastPoll.set(NOT_YET);
    }

    void step() {
        long last = lastPoll.get();
        boolean alive = last != NOT_YET && !clock.reached(last + maxIntervalMs);
        if (alive && suspended) {
            suspended = false;
            group.resume();
        } else if (!alive && !suspended) {
            suspended = true;
            group.suspend("poll was not called for longer than max.poll.interval.ms (" + maxIntervalMs + " ms)");
            // A poll that came after lastPoll was read, and before suspended was set, has not woken the engine.
            clock.again();
        }
    }
}
