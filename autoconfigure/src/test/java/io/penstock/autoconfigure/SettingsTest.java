package io.penstock.autoconfigure;

import static io.penstock.autoconfigure.Idle.assertRefusal;
import static io.penstock.autoconfigure.Idle.settings;
import static io.penstock.autoconfigure.Idle.withVariables;
import static io.penstock.autoconfigure.Idle.withYaml;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import io.penstock.autoconfigure.internal.container.ManagedListeners;
import io.penstock.container.ListenerDefinition;
import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.subscription.Subscription;
import io.penstock.internal.support.TotalBufferBudget;
import io.penstock.listener.Dispatch;
import io.penstock.listener.OnFailure;
import io.penstock.listener.Ordering;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.env.PropertySource;

@ExtendWith(OutputCaptureExtension.class)
class SettingsTest {

    private static final ApplicationContextRunner SHOP = Idle.SHOP.withPropertyValues("penstock.group-id=shop");

    @Test
    void defaultsAreThoseOfTheDispatchers() {
        assertThat(settings(SHOP, "orders"))
                .usingRecursiveComparison()
                .ignoringFields("properties")
                .isEqualTo(DispatchSettings.builder("orders", "shop", Subscription.topics(List.of("orders")))
                        .build());
    }

    @Test
    void aListenersSettingsLieOverTheSharedOnes() {
        withYaml(SHOP, """
                penstock:
                  workers: 8
                  retry:
                    max-attempts: 7
                    never-on: [java.lang.IllegalStateException, java.io.IOException]
                  rate-limit: 100
                  properties:
                    client.rack: a
                    fetch.min.bytes: 5
                  listeners:
                    orders:
                      dispatch: poll-then-thread-pool
                      consumers: 2
                      ordering: partition
                      max-buffered-bytes: 8MB
                      commit-interval: 1s
                      stall-timeout: 2m
                      on-failure: dead-letter
                      retry: {initial-delay: 5ms, multiplier: 1.5, max-delay: 1s, never-on: java.lang.Error}
                      circuit-breaker: {enabled: off, threshold: 9, give-up-interval: 3s, outage-on: [java.io.IOException]}
                      dead-letter.topic: bad-orders
                      batch: {max-size: 10, max-wait: 20}
                      idle-event-interval: 4s
                      rate-limit: none
                      properties:
                        client:
                          rack: b
                """).run(context -> {
            DispatchSettings expected = DispatchSettings.builder(
                            "orders", "shop", Subscription.topics(List.of("orders")))
                    .dispatch(Dispatch.POLL_THEN_THREAD_POOL)
                    .consumers(2)
                    .workers(8)
                    .ordering(Ordering.PARTITION)
                    .maxBufferedBytes(8 << 20)
                    .commitInterval(Duration.ofSeconds(1))
                    .stallTimeout(Duration.ofMinutes(2))
                    .onFailure(OnFailure.DEAD_LETTER)
                    .retry(new DispatchSettings.Retry(
                            7, Duration.ofMillis(5), 1.5, Duration.ofSeconds(1), List.of(Error.class)))
                    .breaker(new DispatchSettings.Breaker(false, 9, Duration.ofSeconds(3), List.of(IOException.class)))
                    .deadLetterTopic("bad-orders")
                    .batchMaxSize(10)
                    .batchMaxWait(Duration.ofMillis(20))
                    .idleEventInterval(Duration.ofSeconds(4))
                    .properties(Map.of(
                            "bootstrap.servers", "localhost:9092",
                            "group.id", "shop",
                            "client.rack", "b",
                            "fetch.min.bytes", "5"))
                    .build();
            assertThat(settings(context, "orders")).isEqualTo(expected);
            DispatchSettings audit = settings(context, "auditLog-on");
            assertThat(audit.rateLimit()).isEqualTo(100);
            assertThat(audit.retry().neverOn()).containsExactly(IllegalStateException.class, IOException.class);
            assertThat(audit.properties()).containsEntry("client.rack", "a");
        });
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"auditLog-on", "audit-log-on", "audit_log_on", "AUDITLOGON", "audit.log.on", "[auditLog-on]"})
    void idsMatchHoweverTheyAreSpelt(String id) {
        String yaml = "penstock.listeners:\n  \"" + id + "\":\n    retry.maxAttempts: 9";
        assertThat(settings(withYaml(SHOP, yaml), "auditLog-on").retry().maxAttempts())
                .isEqualTo(9);
    }

    @Test
    void environmentVariablesWinInBothSpellings() {
        ApplicationContextRunner yaml = withYaml(SHOP, """
                penstock:
                  bootstrap-servers: [a:1, b:2, c:3]
                  properties.session.timeout.ms: 1
                """);
        Map<String, Object> variables = Map.of(
                "PENSTOCK_BOOTSTRAP_SERVERS", "d:4",
                "PENSTOCK_MAXBUFFEREDBYTES", "1MB",
                "PENSTOCK_PROPERTIES_SESSION_TIMEOUT_MS", "7000",
                "PENSTOCK_LISTENERS_AUDIT_LOG_ON_RETRY_MAX_ATTEMPTS", "4",
                "PENSTOCK_LISTENERS_AUDITLOGON_PROPERTIES_SCHEMA_REGISTRY_URL", "http://registry");

        DispatchSettings audit = settings(withVariables(yaml, variables), "auditLog-on");

        assertThat(audit.maxBufferedBytes()).isEqualTo(1 << 20);
        assertThat(audit.retry().maxAttempts()).isEqualTo(4);
        assertThat(audit.properties())
                .contains(
                        entry("bootstrap.servers", "d:4"),
                        entry("session.timeout.ms", "7000"),
                        entry("schema.registry.url", "http://registry"));
    }

    @Test
    void takesYamlAsPeopleWriteIt(CapturedOutput output) {
        String servers = IntStream.range(0, 12).mapToObj(i -> "b" + i + ":9092").collect(Collectors.joining(","));
        DispatchSettings orders = settings(withYaml(SHOP, """
                penstock:
                  bootstrap-servers: [%s]
                  dispatch: " Poll_Then_Thread_Pool "
                  workers:
                  retry:
                  deadLetter:
                  properties:
                    auto-offset-reset: latest
                    security.protocol: ssl
                    ssl.endpoint.identification.algorithm: ""
                    partition.assignment.strategy:
                      - org.apache.kafka.clients.consumer.RangeAssignor
                      - org.apache.kafka.clients.consumer.StickyAssignor
                  listeners:
                    orders:
                """.formatted(servers)), "orders");

        assertThat(orders.dispatch()).isEqualTo(Dispatch.POLL_THEN_THREAD_POOL);
        assertThat(orders.workers()).isEqualTo(16);
        assertThat(orders.properties())
                .contains(
                        entry("bootstrap.servers", servers),
                        entry("auto.offset.reset", "latest"),
                        entry("ssl.endpoint.identification.algorithm", ""));
        assertThat((String) orders.properties().get("partition.assignment.strategy"))
                .matches(".*RangeAssignor,.*StickyAssignor");
        assertThat(output).doesNotContain("WARN");
    }

    @Test
    void readsSourcesThatCannotListTheirKeys() {
        ApplicationContextRunner app = SHOP.withInitializer(context -> context.getEnvironment()
                .getPropertySources()
                .addFirst(new PropertySource<>("vault") {
                    @Override
                    public Object getProperty(String name) {
                        return name.equals("penstock.listeners.orders.workers") ? "3" : null;
                    }
                }));
        assertThat(settings(app, "orders").workers()).isEqualTo(3);
    }

    @ParameterizedTest
    @CsvSource({
        "penstock.wrokers, penstock.workers",
        "penstock.bootstrap-server, penstock.bootstrap-servers",
        "penstock.retry.max-attemps, penstock.retry.max-attempts",
        "penstock.max-attempts, penstock.retry.max-attempts",
        "penstock.consumer.group-id, penstock.group-id",
        "penstock.concurrency, penstock.consumers",
        "penstock.auto-offset-reset, penstock.properties.auto.offset.reset",
        "penstock.propertes.client.rack, penstock.properties.client.rack",
        "penstock.orders.workers, penstock.listeners.orders.workers",
        "penstock.listener.orders.workers, penstock.listeners.orders.workers",
        "penstock.listeners.workers, 'write penstock.workers'",
        "penstock.listeners.orders.on-faliure, penstock.listeners.orders.on-failure",
        "penstock.listeners.orders.retry.workers, penstock.listeners.orders.workers",
        "penstock.listeners.orders.topics, @ConsumerListener",
        "penstock.listeners.later.dispach, penstock.listeners.later.dispatch"
    })
    void aMisspeltKeyStopsStartUpAndIsShownTheNearest(String key, String advice) {
        assertRefusal(withYaml(SHOP, "# shop\n" + key + ": s3cret"))
                .contains(key, "2:", advice)
                .doesNotContain("s3cret");
    }

    @Test
    void allMisspeltKeysAreNamedAtOnceAndBeforeWhatTheyLeaveMissing() {
        assertRefusal(Idle.SHOP.withPropertyValues("penstock.goup-id=shop", "penstock.odering=key"))
                .contains("penstock.group-id?", "penstock.ordering?");
    }

    @Test
    void aMisspeltVariableStopsStartUpButAPlatformsOwnDoesNot(CapturedOutput output) {
        assertRefusal(withVariables(SHOP, Map.of("PENSTOCK_WORKRES", "2")))
                .contains("PENSTOCK_WORKRES", "penstock.workers?");
        withVariables(
                        SHOP,
                        Map.of("PENSTOCK_PORT", "tcp://x", "PENSTOCK_SERVICE_HOST", "x", "PENSTOCK_PORT_80_TCP", "x"))
                .run(context -> assertThat(context).hasNotFailed());
        assertThat(output).contains("PENSTOCK_SERVICE_HOST");
    }

    @Test
    void settingsForAnUnknownIdGetAWarningWithTheNearest(CapturedOutput output) {
        assertThat(settings(SHOP.withPropertyValues("penstock.listeners.order.workers=2"), "orders")
                        .workers())
                .isEqualTo(16);
        assertThat(output).contains("penstock.listeners.order apply to no listener", "The nearest id is 'orders'");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            dispatch=pool                         | one of thread-per-consumer, poll-then-thread-pool
            workers=many                          | a whole number
            consumers[0]=1                        | cannot be a list
            circuit-breaker.outage-on=IOException | no exception class
            idle-event-interval=never             | or none
            workers=0                             | workers must be from 1
            commit-interval=soon                  | a duration, such as
            max-buffered-bytes=64                 | at least 64KB
            max-buffered-bytes=lots               | a size, such as
            rate-limit=5d                         | records a second
            rate-limit=5/s                        | records a second
            retry.multiplier=2f                   | a number, such as
            rate-limit=-1                         | rate-limit must be
            group-id=${NO_SUCH_VARIABLE}          | NO_SUCH_VARIABLE
            bootstrap-servers=kafka               | host:port
            bootstrap-servers=kafka:99999         | host:port
            retry.never-on=IllegalStateException  | no exception class
            retry.never-on=java.lang.String       | no exception class
            ssl.bundle=absent                     | bundle 'absent', which does not exist
            value-deserializer=absent             | neither a bean nor a class
            value-deserializer=java.lang.String   | must implement Kafka's Deserializer
            properties.isolation.level=sometimes  | isolation.level
            properties.session.timeout.ms=45s     | session.timeout.ms
            """)
    void aBadValueStopsStartUp(String setting, String message) {
        assertRefusal(SHOP.withPropertyValues("penstock.listeners.orders." + setting))
                .contains("Listener 'orders'", message);
    }

    @Test
    void aYamlNumberIsNotRoundedToFit() {
        assertRefusal(withYaml(SHOP, "penstock.consumers: 1.5")).contains("cannot be '1.5'", "a whole number");
    }

    @Test
    void aValueOutOfRangeIsShownWithItsLine() {
        assertRefusal(withYaml(SHOP, "penstock:\n  consumers: 0")).contains("must be from 1", "2:14");
    }

    @ParameterizedTest
    @CsvSource({
        "retry.initial-delay=5m, 300000, 300000",
        "retry.max-delay=20ms, 20, 20",
        "retry.max-delay=1h, 100, 3600000"
    })
    void aWrittenWaitIsNeverCappedByADefault(String setting, long firstMillis, long longestMillis) {
        DispatchSettings.Retry retry = settings(SHOP.withPropertyValues("penstock." + setting), "orders")
                .retry();
        assertThat(retry.initialDelay()).hasMillis(firstMillis);
        assertThat(retry.maxDelay()).hasMillis(longestMillis);
    }

    @ParameterizedTest
    @CsvSource({
        "retry.max-delay=30s, retry.initial-delay=5m",
        "retry.never-on=java.io.IOException, circuit-breaker.outage-on=java.io.IOException",
        "total-buffered-bytes=8MB, max-buffered-bytes=9MB"
    })
    void writtenValuesThatContradictAreRefused(String shared, String own) {
        assertRefusal(SHOP.withPropertyValues("penstock." + shared, "penstock.listeners.orders." + own))
                .contains(
                        "penstock." + shared.replaceFirst("=.*", ""),
                        "penstock.listeners.orders." + own.replaceFirst("=.*", ""));
    }

    @Test
    void noneTakesBackWhatAListenerWouldInherit() {
        DispatchSettings orders = settings(withYaml(SHOP, """
                spring.kafka.consumer.value-deserializer: org.apache.kafka.common.serialization.StringDeserializer
                penstock:
                  idle-event-interval: 5s
                  retry.never-on: java.lang.Error
                  listeners.orders: {idle-event-interval: None, retry.never-on: none, value-deserializer: none}
                """), "orders");
        assertThat(orders.idleEventInterval()).isNull();
        assertThat(orders.retry().neverOn()).isEmpty();
        assertThat(orders.properties()).doesNotContainKey("value.deserializer");
    }

    @Test
    void aDefinitionTakesClassesAndLists() {
        SHOP.run(context -> {
            context.getBean(ManagedListeners.class)
                    .create(ListenerDefinition.withId("later")
                            .topics("later")
                            .setting("bootstrap-servers", List.of("a:1", "b:2"))
                            .setting("retry.never-on", List.of(IOException.class, Error.class))
                            .handler(String.class, value -> {}));
            assertThat(settings(context, "later").properties()).containsEntry("bootstrap.servers", "a:1,b:2");
            assertThat(settings(context, "later").retry().neverOn()).containsExactly(IOException.class, Error.class);
        });
    }

    @Test
    void theTotalBufferHoldsUntilTheApplicationCloses() {
        long byDefault = TotalBufferBudget.PROCESS.total();
        SHOP.withPropertyValues("penstock.total-buffered-bytes=3MB")
                .run(context -> assertThat(TotalBufferBudget.PROCESS.total()).isEqualTo(3 << 20));
        assertThat(TotalBufferBudget.PROCESS.total()).isEqualTo(byDefault);

        assertRefusal(SHOP.withPropertyValues("penstock.total-buffered-bytes=64"))
                .contains("at least 64KB", "penstock.total-buffered-bytes");
        assertRefusal(SHOP.withPropertyValues("penstock.listeners.orders.total-buffered-bytes=3MB"))
                .contains("of the whole process", "Write penstock.total-buffered-bytes");
    }

    @Test
    void theDefaultTotalMakesRoomForAWrittenMaximum(CapturedOutput output) {
        long more = TotalBufferBudget.PROCESS.total() + 1;
        SHOP.withPropertyValues("penstock.listeners.orders.max-buffered-bytes=" + more)
                .run(context -> assertThat(TotalBufferBudget.PROCESS.total()).isEqualTo(more));
        assertThat(output).doesNotContain("WARN");

        long heap = Runtime.getRuntime().maxMemory();
        SHOP.withPropertyValues("penstock.listeners.orders.max-buffered-bytes=" + heap)
                .run(context -> assertThat(TotalBufferBudget.PROCESS.total()).isEqualTo(heap / 2));
        assertThat(output).contains("more than half of the heap", "penstock.total-buffered-bytes");
    }

    @Test
    void oneThingSaidTwiceMustAgree() {
        assertRefusal(withVariables(SHOP, Map.of("PENSTOCK_GROUP_ID", "a", "PENSTOCK_GROUPID", "b")))
                .contains("PENSTOCK_GROUP_ID", "PENSTOCK_GROUPID", "disagree");
        assertRefusal(SHOP.withPropertyValues("penstock.properties.group.id=other"))
                .contains("penstock.group-id and penstock.properties.group.id disagree");
    }

    @Test
    void kafkaKeysWithNoEffectAreNamed(CapturedOutput output) {
        settings(
                SHOP.withPropertyValues(
                        "spring.kafka.consumer.enable-auto-commit=true",
                        "spring.kafka.consumer.max-poll-records=50",
                        "penstock.properties.sesion.timeout.ms=1000",
                        "penstock.properties.my.token=s3cret",
                        "penstock.properties.fetch.min.bytes=2"),
                "orders");
        assertThat(output)
                .contains(
                        "enable.auto.commit from spring.kafka.consumer",
                        "max.poll.records from spring.kafka.consumer (it only limits a batch",
                        "did you mean session.timeout.ms?",
                        "my.token from penstock")
                .doesNotContain("s3cret", "fetch.min.bytes");
    }

    @Test
    void effectiveSettingsShowNoSecret() {
        SHOP.withPropertyValues(
                        "penstock.properties.sasl.jaas.config=module required password=s3cret;",
                        "penstock.properties.basic.auth.user.info=me:s3cret",
                        "penstock.properties.sasl.oauthbearer.token.endpoint.url=https://me:s3cret@login/token?key=s3cret",
                        "penstock.properties.client.rack=a")
                .run(context -> {
                    Map<String, Object> shown = context.getBean(ManagedListeners.class)
                            .container("orders")
                            .settings()
                            .effective();
                    assertThat(shown).contains(entry("properties.client.rack", "a"), entry("group-id", "shop"));
                    assertThat(shown.toString()).contains("sasl.jaas.config").doesNotContain("s3cret");
                });
    }

    @ParameterizedTest
    @CsvSource({"1m, 55000", "6s, 1000", "4s, 2000"})
    void shutdownLeavesTimeToCommit(String phase, long waitMillis) {
        assertThat(settings(SHOP.withPropertyValues("spring.lifecycle.timeout-per-shutdown-phase=" + phase), "orders")
                        .shutdownWait())
                .hasMillis(waitMillis);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "https://login.example/token | https://login.example/token",
                "https://me:s3/cr,et@login.example/token | https://******@login.example/token",
                "https://login.example/token?key=s3cret | https://login.example/token?******",
                "https://login.example/token?as=me@shop&key=s3cret | ******",
                "https://me:s3?cret@login.example/token | ******"
            })
    void anAddressIsShownWithoutItsLoginAndQuery(String address, String shown) {
        String key = "properties.sasl.oauthbearer.token.endpoint.url";
        Idle.SHOP
                .withPropertyValues("penstock.group-id=shop", "penstock." + key + "=" + address)
                .run(context -> assertThat(context.getBean(ManagedListeners.class)
                                .container("orders")
                                .settings()
                                .effective())
                        .containsEntry(key, shown));
    }
}
