package io.penstock.autoconfigure;

import static io.penstock.autoconfigure.Running.PATIENCE;
import static io.penstock.autoconfigure.Running.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.annotation.ConsumerListener;
import io.penstock.autoconfigure.internal.container.ManagedListeners;
import io.penstock.container.ListenerConfigurationException;
import io.penstock.container.ListenerContainer;
import io.penstock.container.ListenerDefinition;
import io.penstock.container.ListenerRegistry;
import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.listener.Dispatch;
import io.penstock.listener.SeekTarget;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.core.ParameterizedTypeReference;

class RegistryTest {

    private final Running app = new Running();

    @AfterEach
    void stop() {
        app.close();
    }

    static class Orders {
        final List<String> seen = new CopyOnWriteArrayList<>();

        @ConsumerListener(id = "orders", topics = "${topic}")
        void on(String value) {
            seen.add(value);
        }
    }

    private List<String> seen() {
        return app.bean(Orders.class).seen;
    }

    @ParameterizedTest
    @EnumSource
    void stopsStartsAndSeeks(Dispatch dispatch) {
        ListenerContainer orders = app.with("penstock.dispatch", dispatch)
                .with("penstock.ordering", "partition")
                .with("penstock.auto-startup", false)
                .send("a", "b")
                .start(Orders.class)
                .registry()
                .container("ORDERS");
        assertThat(orders.isRunning()).isFalse();

        orders.start();
        orders.awaitCaughtUp(PATIENCE);
        assertThat(orders.assignedPartitions()).containsExactly(app.partition());
        orders.stop().join();
        app.send("c");
        orders.start();
        orders.awaitCaughtUp(PATIENCE);
        assertThat(orders.seek(app.partition(), SeekTarget.offset(1)).join()).isEqualTo(1);
        orders.awaitCaughtUp(PATIENCE);

        assertThat(seen()).containsExactly("a", "b", "c", "b", "c");
    }

    @ParameterizedTest
    @EnumSource
    void aPauseHoldsAcrossARebalance(Dispatch dispatch) {
        ListenerContainer orders = app.with("penstock.dispatch", dispatch)
                .with("penstock.properties.heartbeat.interval.ms", 100)
                .with(
                        "penstock.properties.partition.assignment.strategy",
                        "org.apache.kafka.clients.consumer.RangeAssignor")
                .start(Orders.class)
                .registry()
                .container("orders");
        orders.awaitAssigned(PATIENCE);
        orders.pause();
        app.send("a");

        // A second member, of another topic, makes the group take every partition away and hand it out again.
        app.registry()
                .create(ListenerDefinition.withId("other")
                        .topics(app.kafka.createTopic(1))
                        .handler(String.class, value -> {}));
        app.registry().container("other").awaitAssigned(PATIENCE);
        eventually()
                .until(() ->
                        app.bean(ManagedListeners.class).container("orders").runtime().status().partitions().stream()
                                .anyMatch(partition -> partition.pauseReason() == ListenerStatus.PauseReason.USER));
        assertThatThrownBy(() -> orders.awaitCaughtUp(Duration.ofMillis(300)))
                .isInstanceOf(IllegalStateException.class);
        assertThat(orders.isPaused()).isTrue();
        assertThat(seen()).isEmpty();

        orders.resume();
        orders.awaitCaughtUp(PATIENCE);
        assertThat(seen()).containsExactly("a");
    }

    @Test
    void createsAndRemovesListeners() {
        List<String> seen = new CopyOnWriteArrayList<>();
        ListenerRegistry registry = app.with("penstock.listeners.tenant-a.batch.max-size", 2)
                .with("penstock.listeners.tenant-a.group-id", "replaced")
                .send("a", "b", "c")
                .start()
                .registry();
        ListenerDefinition definition = ListenerDefinition.withId("tenantA")
                .partitions(app.topic + ":0")
                .setting("group-id", app.group)
                .handler(new ParameterizedTypeReference<List<String>>() {}, batch -> seen.add(String.join("", batch)));

        ListenerContainer created = registry.create(definition);
        app.catchUp();
        assertThat(seen).containsExactly("ab", "c");
        assertThatThrownBy(() -> registry.create(definition)).hasMessageContaining("same id");
        assertThatThrownBy(() -> registry.container("tenantB")).hasMessageContaining("nearest id is 'tenantA'");

        registry.remove("tenantA").join();
        assertThat(registry.find("tenantA")).isEmpty();
        assertThatThrownBy(created::start).hasMessageContaining("removed");
        assertThat(app.committed()).isEqualTo(3);

        registry.create(definition);
        app.send("d").catchUp();
        assertThat(seen).containsExactly("ab", "c", "d");
    }

    @Test
    void refusesAMisspeltSettingInADefinition() {
        ListenerRegistry registry = app.start().registry();
        assertThatThrownBy(() -> registry.create(ListenerDefinition.withId("a")
                        .topics(app.topic)
                        .setting("wrokers", 1)
                        .handler(String.class, value -> {})))
                .isInstanceOf(ListenerConfigurationException.class)
                .hasMessageContaining("Did you mean workers?");
    }

    @Test
    void followsAPatternAtALimitedRate() {
        List<Long> times = new CopyOnWriteArrayList<>();
        app.send(IntStream.range(0, 11).mapToObj(String::valueOf).toArray(String[]::new))
                .start();
        long start = System.nanoTime();

        app.registry()
                .create(ListenerDefinition.withId("slow")
                        .topicPattern(app.topic + "(-too)?")
                        .setting("rate-limit", 10)
                        .handler(int.class, value -> times.add(System.nanoTime())));
        app.catchUp();

        assertThat(times).hasSize(11);
        assertThat(Duration.ofNanos(times.get(10) - start)).isGreaterThan(Duration.ofMillis(800));
    }

    @Test
    void aRestartedContextRestartsWhatWasRunning() {
        app.start(Orders.class);
        ListenerContainer stopped = app.registry()
                .create(ListenerDefinition.withId("stopped")
                        .topics(app.topic)
                        .groupId(app.group + "-stopped")
                        .handler(String.class, value -> {}));
        stopped.stop().join();

        app.context().pause();
        assertThat(app.registry().container("orders").isRunning()).isFalse();
        app.send("a").context().restart();
        app.catchUp();

        assertThat(seen()).containsExactly("a");
        assertThat(stopped.isRunning()).isFalse();
    }

    @Test
    void anUnreachableBrokerDoesNotStopStartUp() {
        try (var proxy = app.kafka.proxy()) {
            proxy.setReachable(false);
            app.with("penstock.bootstrap-servers", proxy.bootstrapServers())
                    .send("a")
                    .start(Orders.class);
            assertThatThrownBy(() -> app.registry().awaitAssigned(Duration.ofMillis(200)))
                    .isInstanceOf(IllegalStateException.class)
                    .hasMessageContaining("Listener 'orders'");

            proxy.setReachable(true);
            app.catchUp();
            assertThat(seen()).containsExactly("a");
            app.close();
        }
    }
}
