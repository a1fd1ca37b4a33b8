package io.penstock.internal.dispatch.produce;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;

class IdleTimerTest {

    @Test
    void itRunsOnlyAfterAWholeIdlePeriodSinceTheLastUse() {
        long period = TimeUnit.MILLISECONDS.toNanos(50);
        ScheduledExecutorService thread = new ScheduledThreadPoolExecutor(1);
        AtomicLong usedAt = new AtomicLong();
        Queue<Long> idleFor = new ConcurrentLinkedQueue<>();
        IdleTimer idle =
                new IdleTimer(thread, period, Runnable::run, () -> idleFor.add(System.nanoTime() - usedAt.get()));
        Runnable use = () -> {
            usedAt.set(System.nanoTime());
            idle.used();
        };
        try {
            thread.execute(use);
            thread.schedule(use, period / 2, TimeUnit.NANOSECONDS);
            Awaitility.await().until(() -> !idleFor.isEmpty());
            thread.execute(use);
            Awaitility.await().until(() -> idleFor.size() > 1);
        } finally {
            thread.shutdownNow();
        }

        assertThat(idleFor).allMatch(nanos -> nanos >= period);
    }
}
