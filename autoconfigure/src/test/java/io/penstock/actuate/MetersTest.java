package io.penstock.actuate;

import static io.penstock.actuate.ServedApplication.PATIENCE;
import static io.penstock.actuate.ServedApplication.eventually;
import static io.penstock.actuate.ServedApplication.listener;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MockClock;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.binder.kafka.KafkaClientMetrics;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.penstock.container.ListenerContainer;
import io.penstock.container.ListenerDefinition;
import io.penstock.testkit.KafkaCluster;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.DoubleSupplier;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.kafka.core.ConsumerFactory;

class MetersTest {

    private static final KafkaCluster KAFKA = KafkaCluster.shared();
    private static final String OURS = "spring_id=\"penstock.";

    @AutoClose
    private static final ServedApplication APP = new ServedApplication();

    private final String topic = KAFKA.createTopic(2);
    private final TopicPartition first = new TopicPartition(topic, 0);

    @AfterEach
    void removeListeners() {
        APP.removeListeners();
    }

    @Test
    void countsOutcomesExactlyAndTimesCalls() {
        KAFKA.sendNumbers(first, 0, 5_000);
        ListenerContainer orders = APP.create(listener("orders", topic)
                .setting("on-failure", "skip")
                .setting("retry.initial-delay", "1ms")
                .handler(String.class, value -> {
                    if (value.equals("7")) {
                        throw new IllegalStateException("refused");
                    }
                }));
        orders.awaitCaughtUp(PATIENCE);

        String tags = "group=\"" + orders.groupId() + "\",listener=\"orders\"";
        eventually(() -> {
            assertThat(APP.scraped("penstock_records_total", tags, "succeeded")).isEqualTo(4_999);
            assertThat(APP.scraped("penstock_records_total", tags, "failed")).isEqualTo(3);
            assertThat(APP.scraped("penstock_records_total", tags, "skipped")).isEqualTo(1);
            assertThat(APP.scraped("penstock_listener_seconds_sum", tags, "succeeded"))
                    .isPositive();
            assertThat(APP.scraped("penstock_listener_seconds_count", tags, "failed"))
                    .isPositive();
            assertThat(APP.scraped("penstock_delay_seconds_sum", tags)).isPositive();
            assertThat(APP.scraped("penstock_commits_seconds_count", tags)).isPositive();
            assertThat(APP.scraped("penstock_rebalances_seconds_count", tags)).isPositive();
            assertThat(APP.series("penstock_state", tags, "} 1"))
                    .singleElement()
                    .asString()
                    .contains("running");
            assertThat(APP.scraped("kafka_consumer_fetch_manager_records_consumed_total", OURS, topic))
                    .isEqualTo(5_000);
        });
    }

    @Test
    void resultsAndTransactionsShowInMetersHealthAndTheEndpoint() throws NoSuchMethodException {
        String out = KafkaCluster.uniqueName("out");
        KAFKA.sendNumbers(first, 0, 10);
        APP.create(listener("orders", topic)
                .sendTo(out)
                .setting("exactly-once", "kafka")
                .method("paid ", String.class.getMethod("concat", String.class)));
        eventually(() -> {
            assertThat(APP.scraped("penstock_results_waiting")).isEqualTo(10);
            assertThat(APP.scraped("penstock_results_total")).isZero();
            assertThat(APP.get("health").at("/components/penstock/details/orders/results/waiting"))
                    .isEqualTo("10");
            assertThat(APP.get("health").at("/components/penstock/details/orders/problems/0"))
                    .contains(out);
        });

        KAFKA.createTopic(new NewTopic(out, 1, (short) 1));

        eventually(() -> {
            assertThat(APP.scraped("penstock_results_total")).isEqualTo(10);
            assertThat(APP.scraped("penstock_results_waiting")).isZero();
            assertThat(APP.scraped("penstock_transactions_total", "committed")).isPositive();
            ServedApplication.Answer report = APP.get("penstock/orders");
            assertThat(report.at("/results/sent")).isEqualTo("10");
            assertThat(report.at("/settings/exactly-once/0")).isEqualTo("kafka");
            for (String outcome : List.of("committed", "aborted")) {
                assertThat(report.json().at("/transactions/" + outcome).asDouble())
                        .isEqualTo(APP.scraped("penstock_transactions_total", outcome));
            }
        });
    }

    @Test
    void countersKeepGrowingAcrossARestart() {
        String consumed = "kafka_consumer_fetch_manager_records_consumed_total";
        KAFKA.sendNumbers(first, 0, 10);
        ListenerContainer orders = APP.create(listener("orders", topic).handler(String.class, value -> {}));
        orders.awaitCaughtUp(PATIENCE);
        eventually(() -> assertThat(APP.scraped(consumed, OURS)).isEqualTo(10));

        orders.stop().join();
        KAFKA.sendNumbers(first, 10, 13);
        orders.start();

        eventually(() -> {
            assertThat(APP.scraped(consumed, OURS)).isEqualTo(13);
            assertThat(APP.scraped("penstock_records_total", "succeeded")).isEqualTo(13);
        });
    }

    @Test
    void lagCountsUnfinishedRecordsAndTheirAge() {
        CountDownLatch release = new CountDownLatch(1);
        APP.create(listener("orders", topic)
                .setting("dispatch", "poll-then-thread-pool")
                .setting("workers", 4)
                .handler(String.class, value -> release.await()));
        KAFKA.sendNumbers(first, 0, 10);

        eventually(() -> {
            assertThat(APP.scraped("penstock_lag_records", "partition=\"0\"")).isEqualTo(10);
            assertThat(APP.scraped("penstock_lag_records", "partition=\"1\"")).isZero();
            assertThat(APP.scraped("kafka_consumer_fetch_manager_records_lag", OURS))
                    .isEqualTo(10);
            assertThat(APP.scraped("penstock_lag_age_seconds", "partition=\"0\""))
                    .isGreaterThan(0.2);
            assertThat(APP.scraped("penstock_workers_busy")).isEqualTo(4);
            assertThat(APP.scraped("penstock_buffer_used_bytes")).isPositive();
        });
        release.countDown();
        eventually(() -> {
            assertThat(APP.scraped("penstock_lag_records")).isZero();
            assertThat(APP.scraped("penstock_lag_age_seconds")).isZero();
        });
    }

    @Test
    void metersLeaveWithTheirPartitionAndTheirListener() {
        APP.assigned(sharingAGroup("one"));
        eventually(
                () -> assertThat(APP.series("penstock_lag_records", "\"one\"")).hasSize(2));

        ListenerContainer two = APP.assigned(sharingAGroup("two"));
        eventually(() -> {
            assertThat(APP.series("penstock_lag_records", "\"one\"")).hasSize(1);
            assertThat(APP.series("penstock_lag_records", "\"two\"")).hasSize(1);
            assertThat(APP.series("kafka_consumer_fetch_manager_records_lag", OURS))
                    .hasSize(2);
        });

        two.stop().join();
        eventually(
                () -> assertThat(APP.series("penstock_lag_records", "\"two\"")).isEmpty());

        APP.removeListeners();
        assertThat(APP.get("prometheus").text()).doesNotContain("penstock_").doesNotContain(OURS);
    }

    @Test
    void listenersWithOneClientIdKeepTheirOwnKafkaMeters() {
        String lag = "kafka_consumer_fetch_manager_records_lag";
        APP.assigned(
                listener("quick", topic).setting("properties.client.id", "shop").handler(String.class, value -> {}));
        APP.assigned(listener("held", topic)
                        .setting("properties.client.id", "shop")
                        .handler(String.class, value -> {}))
                .pause();
        KAFKA.sendNumbers(first, 0, 3);

        eventually(() -> {
            assertThat(APP.scraped(lag, OURS + "held.shop-0")).isEqualTo(3);
            assertThat(APP.scraped(lag, OURS + "quick.shop-0")).isZero();
        });
    }

    @Test
    void kafkaMetersShareTheRegistryWithThoseOfSpringKafka() {
        KAFKA.sendNumbers(first, 0, 3);
        MeterRegistry registry = APP.context.getBean(PrometheusMeterRegistry.class);
        ConsumerFactory<?, ?> factory = APP.context.getBean(ConsumerFactory.class);
        try (Consumer<?, ?> consumer = factory.createConsumer(KafkaCluster.uniqueName("group"), "peer", "")) {
            // Boot has bound this consumer already, before it had a topic: the meters that ours must displace.
            APP.create(listener("orders", topic).handler(String.class, value -> {}))
                    .awaitCaughtUp(PATIENCE);
            consumer.assign(List.of(first));
            consumer.seekToBeginning(List.of(first));
            await().pollInSameThread()
                    .atMost(PATIENCE)
                    .until(() -> !consumer.poll(Duration.ofMillis(100)).isEmpty());

            // Stands in for the refresh that Boot's binder makes after a minute.
            try (var refreshed = new KafkaClientMetrics(consumer, List.of(Tag.of("spring.id", "refreshed")))) {
                refreshed.bindTo(registry);

                List<Meter> ours = registry.getMeters().stream()
                        .filter(meter -> String.valueOf(meter.getId().getTag("spring.id"))
                                .startsWith("penstock."))
                        .toList();
                assertThat(ours)
                        .hasSizeGreaterThan(20)
                        .allSatisfy(meter -> assertThat(
                                        registry.find(meter.getId().getName())
                                                .tag("spring.id", "refreshed")
                                                .meters())
                                .as(meter.getId().getName())
                                .isNotEmpty()
                                .allSatisfy(theirs -> assertThat(shape(theirs)).isEqualTo(shape(meter))));
                assertThat(APP.series("kafka_consumer_fetch_manager_records_lag_max", OURS))
                        .hasSize(2);
                assertThat(APP.series("kafka_consumer_fetch_manager_records_lag_max", "refreshed"))
                        .hasSize(1);
            }
        }
    }

    @Test
    void theConsumedRateForgetsWhatLiesBeforeItsWindow() {
        MockClock clock = new MockClock();
        AtomicLong count = new AtomicLong();
        DoubleSupplier rate = KafkaClientMeters.recentRate(count::get, clock);

        count.set(3_000);
        clock.addSeconds(30);
        assertThat(rate.getAsDouble()).isEqualTo(100);
        count.set(3_300);
        clock.addSeconds(30);
        assertThat(rate.getAsDouble()).isEqualTo(10);
    }

    private ListenerDefinition sharingAGroup(String id) {
        return listener(id, topic)
                .groupId(topic)
                .setting("properties.heartbeat.interval.ms", 100)
                .handler(String.class, value -> {});
    }

    private static Map<String, Object> shape(Meter meter) {
        Meter.Id id = meter.getId();
        return Map.of(
                "type", id.getType(),
                "tags", id.getTags().stream().map(Tag::getKey).toList(),
                "version", id.getTag("kafka.version"));
    }
}
