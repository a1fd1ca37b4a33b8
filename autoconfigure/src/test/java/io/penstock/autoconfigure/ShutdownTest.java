package io.penstock.autoconfigure;

import static io.penstock.autoconfigure.Running.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.annotation.ConsumerListener;
import io.penstock.container.ListenerContainer;
import io.penstock.container.ListenerRegistry;
import io.penstock.listener.Dispatch;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ShutdownTest {

    /** Each call ends only once both listeners are stopping, which stopping one after the other would never bring about. */
    static class Pair {
        final CountDownLatch entered = new CountDownLatch(2);
        final ListenerRegistry registry;

        Pair(ListenerRegistry registry) {
            this.registry = registry;
        }

        @ConsumerListener(id = "own", topics = "${topic}")
        void own(String value) {
            awaitBothStopping();
        }

        @ConsumerListener(id = "pool", topics = "${topic}", groupId = "${topic}-pool")
        void pool(String value) {
            awaitBothStopping();
        }

        private void awaitBothStopping() {
            entered.countDown();
            eventually().until(() -> registry.containers().stream().noneMatch(ListenerContainer::isRunning));
        }
    }

    @Test
    void allListenersStopAtOnceAndCommitTheirRunningCalls() {
        try (Running app = new Running()) {
            Pair pair = app.with("penstock.listeners.pool.dispatch", Dispatch.POLL_THEN_THREAD_POOL)
                    .send("a")
                    .start(Pair.class)
                    .bean(Pair.class);
            eventually().until(() -> pair.entered.getCount() == 0);

            app.close();

            assertThat(app.committed()).isEqualTo(1);
            assertThat(app.kafka.committed(app.topic + "-pool", app.partition()))
                    .isEqualTo(1);
        }
    }

    static class Stuck {
        final CountDownLatch entered = new CountDownLatch(1);
        final AtomicBoolean interrupted = new AtomicBoolean();

        @ConsumerListener(topics = "${topic}")
        void on(String value) throws InterruptedException {
            if (value.equals("stuck")) {
                entered.countDown();
                try {
                    new CountDownLatch(1).await();
                } finally {
                    interrupted.set(true);
                }
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void aCallThatOutlastsTheWaitIsInterruptedAndNotCommitted(Dispatch dispatch) {
        try (Running app = new Running()) {
            Stuck stuck = app.with("penstock.dispatch", dispatch)
                    .with("penstock.ordering", "partition")
                    .with("spring.lifecycle.timeout-per-shutdown-phase", "5200ms")
                    .send("a", "stuck")
                    .start(Stuck.class)
                    .bean(Stuck.class);
            eventually().until(() -> stuck.entered.getCount() == 0);

            app.close();

            eventually().untilTrue(stuck.interrupted);
            eventually().untilAsserted(() -> assertThat(app.committed()).isEqualTo(1));
        }
    }
}
