package io.penstock.autoconfigure;

import static io.penstock.autoconfigure.Running.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.annotation.ConsumerListener;
import io.penstock.annotation.Header;
import io.penstock.container.ListenerEvent;
import io.penstock.listener.Acknowledgment;
import io.penstock.listener.FailurePolicy;
import io.penstock.listener.RebalanceListener;
import io.penstock.listener.RecordFilter;
import io.penstock.listener.RecordInfo;
import io.penstock.listener.RecordInterceptor;
import io.penstock.listener.SeekTarget;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.context.annotation.Bean;
import org.springframework.context.event.EventListener;

/** The beans around a listener: filters, interceptors, rebalance callbacks, policies and event listeners. */
class HooksTest {

    private final Running app = new Running();

    @AfterEach
    void stop() {
        app.close();
    }

    record Order(String id) {}

    static class Log {
        final List<String> lines = new CopyOnWriteArrayList<>();
    }

    private List<String> log() {
        return app.bean(Log.class).lines;
    }

    record Single(Log log) {
        @ConsumerListener(id = "orders", topics = "${topic}")
        void on(Order order) {
            log.lines.add(order.id());
        }
    }

    record Batch(Log log) {
        @ConsumerListener(id = "orders", topics = "${topic}")
        void on(List<Order> orders, Acknowledgment acknowledgment) {
            orders.forEach(order -> log.lines.add(order.id()));
            acknowledgment.acknowledge();
        }
    }

    static class OnlyOrders implements RecordFilter {
        @Override
        public boolean accept(String listenerId, ConsumerRecord<?, ?> record) {
            return record.headers().lastHeader("foreign") == null
                    && record.value() instanceof Order order
                    && !order.id().equals("test");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "thread-per-consumer, false",
        "thread-per-consumer, true",
        "poll-then-thread-pool, false",
        "poll-then-thread-pool, true"
    })
    void aFilterSeesBoundValuesAndCanDropWhatWouldNotBind(String dispatch, boolean batch) {
        app.with("penstock.dispatch", dispatch)
                .send(
                        app.record(null, "{\"id\":\"a\"}"),
                        app.record(null, "{\"id\":\"test\"}"),
                        app.record(null, "<xml/>", "foreign", "yes"),
                        app.record(null, "<xml/>"),
                        app.record(null, "{\"id\":\"b\"}"),
                        app.record(null, null))
                .start(Log.class, batch ? Batch.class : Single.class, OnlyOrders.class, Failures.class)
                .catchUp();

        assertThat(log()).containsExactlyInAnyOrder("a", "b");
        assertThat(app.bean(Failures.class).all)
                .extracting(failure -> failure.record().offset())
                .containsExactly(3L);
        assertThat(app.committed()).isEqualTo(6);
    }

    record Tracing(String name, Log log) implements RecordInterceptor {
        @Override
        public void before(String listenerId, ConsumerRecord<?, ?> record) {
            record.headers().add("via", name.getBytes(UTF_8));
            log.lines.add(name + " before " + listenerId + " " + record.value());
        }

        @Override
        public void after(String listenerId, ConsumerRecord<?, ?> record, Throwable error) {
            log.lines.add(name + " after " + (error == null ? "success" : error.getMessage()));
        }
    }

    record Intercepted(Log log) {
        @Bean
        @org.springframework.core.annotation.Order(2)
        Tracing inner() {
            return new Tracing("inner", log);
        }

        @Bean
        @org.springframework.core.annotation.Order(1)
        Tracing outer() {
            return new Tracing("outer", log);
        }

        @ConsumerListener(id = "orders", topics = "${topic}")
        void on(String value, @Header("via") String via, RecordInfo info) throws IOException {
            if (info.attempt() == 1) {
                throw new IOException("failure");
            }
            log.lines.add(value + " via " + via);
        }
    }

    @Test
    void interceptorsWrapEachAttemptInOrder() {
        app.send("a").start(Log.class, Intercepted.class).catchUp();

        assertThat(log())
                .containsExactly(
                        "outer before orders a",
                        "inner before orders a",
                        "inner after failure",
                        "outer after failure",
                        "outer before orders a",
                        "inner before orders a",
                        "a via inner",
                        "inner after success",
                        "outer after success");
    }

    record Tailing(Log log) implements RebalanceListener {
        @Override
        public void onAssigned(String listenerId, Map<TopicPartition, Long> positions, Seeks seeks) {
            positions.keySet().forEach(partition -> seeks.seek(partition, SeekTarget.offset(1)));
        }

        @Override
        public void onRevoked(String listenerId, Set<TopicPartition> partitions) {
            log.lines.add("revoked from " + listenerId);
        }

        @ConsumerListener(id = "tail", topics = "${topic}", groupId = "${topic}-tail")
        void on(Order order) {
            log.lines.add("tail " + order.id());
        }
    }

    @Test
    void aListenersOwnBeanHooksIntoItAlone() {
        app.send("{\"id\":\"a\"}", "{\"id\":\"b\"}")
                .start(Log.class, Tailing.class, Single.class)
                .catchUp();
        List<String> log = log();
        app.close();

        assertThat(log).containsExactlyInAnyOrder("a", "b", "tail b", "revoked from tail");
    }

    static class Events {
        final List<ListenerEvent> all = new CopyOnWriteArrayList<>();

        @EventListener
        void on(ListenerEvent event) {
            all.add(event);
        }

        <T> T next(Class<T> type) {
            return eventually()
                    .until(
                            () -> all.stream()
                                    .filter(type::isInstance)
                                    .map(type::cast)
                                    .findFirst(),
                            Optional::isPresent)
                    .orElseThrow();
        }
    }

    @Test
    void theApplicationHearsWhatHappensToAListener() {
        Events events = app.with("penstock.idle-event-interval", "50ms")
                .with("penstock.stall-timeout", "500ms")
                .start(Log.class, Single.class, Events.class)
                .bean(Events.class);
        Set<TopicPartition> partitions = Set.of(app.partition());

        assertThat(events.next(ListenerEvent.Assigned.class))
                .isEqualTo(new ListenerEvent.Assigned("orders", partitions));
        assertThat(events.next(ListenerEvent.Idle.class).idleFor()).isGreaterThanOrEqualTo(Duration.ofMillis(50));

        app.send("not json");
        ListenerEvent.Stalled stalled = events.next(ListenerEvent.Stalled.class);
        assertThat(stalled.partition()).isEqualTo(app.partition());
        assertThat(stalled.offset()).isZero();

        app.close();
        assertThat(events.all).contains(new ListenerEvent.Revoked("orders", partitions, false));
    }

    static class Impatient implements FailurePolicy {
        @Override
        public Decision decide(Failure failure) {
            return Decision.skip();
        }

        @ConsumerListener(topics = "${topic}", groupId = "${topic}-impatient")
        void on(String value) {
            throw new IllegalStateException("Never works");
        }
    }

    @Test
    void aListenersOwnPolicyWinsOverASharedOneAndServesNoOther() {
        app.send("not json")
                .start(Log.class, Single.class, Impatient.class, Failures.class)
                .catchUp();

        assertThat(app.bean(Failures.class).all)
                .extracting(FailurePolicy.Failure::listenerId)
                .containsExactly("orders");
    }

    @Test
    void aListenersOwnSettingWinsOverASharedPolicyBean() {
        app.with("penstock.listeners.orders.on-failure", "stop")
                .send("not json")
                .start(Log.class, Single.class, Failures.class, Events.class);

        assertThat(app.bean(Events.class).next(ListenerEvent.Died.class).listenerId())
                .isEqualTo("orders");
        assertThat(app.bean(Failures.class).all).isEmpty();
        assertThatThrownBy(app::catchUp)
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContaining("orders");
    }
}
