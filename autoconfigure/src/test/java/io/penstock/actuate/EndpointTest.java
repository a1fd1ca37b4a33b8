package io.penstock.actuate;

import static io.penstock.actuate.ServedApplication.PATIENCE;
import static io.penstock.actuate.ServedApplication.eventually;
import static io.penstock.actuate.ServedApplication.listener;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.actuate.ServedApplication.Answer;
import io.penstock.container.ListenerContainer;
import io.penstock.container.ListenerDefinition;
import io.penstock.testkit.KafkaCluster;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@ExtendWith(OutputCaptureExtension.class)
class EndpointTest {

    private static final KafkaCluster KAFKA = KafkaCluster.shared();
    private static final String POOL = "poll-then-thread-pool";

    @AutoClose
    private static final ServedApplication APP = new ServedApplication(ServedApplication.WRITABLE);

    private final String topic = KAFKA.createTopic(2);
    private final TopicPartition first = new TopicPartition(topic, 0);
    private final List<String> seen = new CopyOnWriteArrayList<>();
    private volatile String failingValue = "";

    @AfterEach
    void removeListeners() {
        APP.removeListeners();
    }

    @ParameterizedTest
    @ValueSource(strings = {"thread-per-consumer", POOL})
    void aStuckRecordIsFoundAndSkipped(String dispatch, CapturedOutput log) {
        ListenerContainer orders = stuckAtOffsetOne(dispatch);
        eventually(() -> {
            Answer report = APP.get("penstock/orders");
            assertThat(report.at("/partitions/0/committed")).isEqualTo("1");
            assertThat(report.at("/partitions/0/finished")).isEqualTo("1");
            assertThat(report.at("/partitions/0/end")).isEqualTo("3");
            assertThat(report.at("/partitions/0/lag")).isEqualTo("2");
            assertThat(report.at("/partitions/0/oldestUnfinished/offset")).isEqualTo("1");
            assertThat(report.json()
                            .at("/partitions/0/oldestUnfinished/attempts")
                            .asInt())
                    .isGreaterThan(1);
            assertThat(report.at("/partitions/0/oldestUnfinished/lastError"))
                    .isEqualTo("java.lang.IllegalStateException: refused");
            assertThat(report.at("/members/0/memberId")).isNotEmpty();
            assertThat(report.at("/settings/dispatch")).isEqualTo(dispatch);
            assertThat(report.text()).doesNotContain("private-");
        });

        Answer all = APP.get("penstock");
        String stalled = all.json().at("/listeners/orders/stalled/0").toString();
        assertThat(APP.post("penstock/orders/seek", stalled).status()).isEqualTo(400);
        assertThat(APP.post("penstock/orders/skip", "{'partition':0,'offset':1,'attempts':99}")
                        .status())
                .isEqualTo(400);
        assertThat(APP.post("penstock/orders/skip", stalled).at("/skipped")).isEqualTo(first + "@1");

        orders.awaitCaughtUp(PATIENCE);
        assertThat(seen).containsExactly("private-0", "private-2");
        assertThat(log).contains("Listener orders: skip topic=" + topic + " partition=0 offset=1 is done");
    }

    @ParameterizedTest
    @ValueSource(strings = {"thread-per-consumer", POOL})
    void aStuckRecordIsDeadLetteredAndReplayedToItsListenerAlone(String dispatch) {
        KAFKA.createTopic(new NewTopic(topic + "-dlt", 2, (short) 1));
        List<String> seenByOther = new CopyOnWriteArrayList<>();
        ListenerContainer other = APP.create(listener("other", topic).handler(String.class, seenByOther::add));
        ListenerContainer orders = stuckAtOffsetOne(dispatch);

        assertThat(APP.post("penstock/orders/dead-letter", "{'partition':0,'offset':1}")
                        .at("/deadLettered"))
                .isEqualTo(first + "@1");
        assertThat(KAFKA.endOffset(new TopicPartition(topic + "-dlt", 0))).isEqualTo(1);
        orders.awaitCaughtUp(PATIENCE);

        failingValue = "";
        assertThat(APP.post("penstock/other/replay").at("/succeeded")).isEqualTo("0");
        assertThat(APP.post("penstock/orders/replay").at("/succeeded")).isEqualTo("1");
        assertThat(APP.post("penstock/orders/replay").at("/succeeded")).isEqualTo("0");
        other.awaitCaughtUp(PATIENCE);
        assertThat(seen).containsExactly("private-0", "private-2", "private-1");
        assertThat(seenByOther).containsExactly("private-0", "private-1", "private-2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"skip", "dead-letter"})
    void givingUpACallThatSucceedsAfterAllIsAConflict(String operation) throws InterruptedException {
        KAFKA.createTopic(new NewTopic(topic + "-dlt", 1, (short) 1));
        KAFKA.sendNumbers(first, 0, 1);
        CountDownLatch running = new CountDownLatch(1);
        ListenerContainer orders = APP.create(orders().handler(String.class, value -> {
            running.countDown();
            try {
                new CountDownLatch(1).await();
            } catch (InterruptedException e) {
                seen.add(value);
            }
        }));
        running.await();

        assertRefused(APP.post("penstock/orders/" + operation, "{'partition':0,'offset':0}"), 409, "call succeeded");

        orders.awaitCaughtUp(PATIENCE);
        assertThat(seen).containsExactly("0");
        assertThat(KAFKA.endOffset(new TopicPartition(topic + "-dlt", 0))).isZero();
    }

    @Test
    void pausesOnePartitionOrTheWholeListener() {
        ListenerContainer orders = APP.assigned(orders().handler(String.class, seen::add));

        assertThat(APP.post("penstock/orders/pause", "{'partition':0}").status())
                .isEqualTo(200);
        KAFKA.sendNumbers(first, 0, 1);
        KAFKA.sendNumbers(new TopicPartition(topic, 1), 1, 2);
        eventually(() -> {
            Answer report = APP.get("penstock/orders");
            assertThat(report.at("/partitions/0/paused")).isEqualTo("user");
            assertThat(report.at("/partitions/1/committed")).isEqualTo("1");
        });
        assertThat(seen).containsExactly("1");

        APP.post("penstock/orders/pause");
        assertThat(APP.get("penstock/orders").at("/state")).isEqualTo("paused");
        assertThat(APP.post("penstock/orders/resume", "{'partition':0}").status())
                .isEqualTo(409);

        APP.post("penstock/orders/resume");
        orders.awaitCaughtUp(PATIENCE);
        assertThat(seen).containsExactly("1", "0");
    }

    @Test
    void seeksToAnOffsetATimeAndBothEnds() {
        Instant start = Instant.now().minusSeconds(600);
        KAFKA.sendAll(IntStream.range(0, 4)
                .mapToObj(i -> new ProducerRecord<byte[], byte[]>(
                        topic, 0, start.plusSeconds(60L * i).toEpochMilli(), null, ("" + i).getBytes(UTF_8)))
                .toList());
        ListenerContainer orders = APP.create(orders().handler(String.class, seen::add));
        orders.awaitCaughtUp(PATIENCE);

        assertThat(afterSeek(orders, "{'partition':0,'to':3}")).containsExactly("3");
        assertThat(afterSeek(orders, "{'partition':0,'offset':2}")).containsExactly("2", "3");
        assertThat(afterSeek(orders, "{'partition':0,'to':'earliest'}")).containsExactly("0", "1", "2", "3");
        assertThat(afterSeek(orders, "{'partition':0,'to':'latest'}")).isEmpty();
        String time = start.plusSeconds(90).atOffset(ZoneOffset.ofHours(2)).toString();
        assertThat(afterSeek(orders, "{'topic':'" + topic + "','partition':'0','to':'" + time + "'}"))
                .containsExactly("2", "3");
        assertThat(afterSeek(orders, "{'partition':'all','to':' Beginning'}")).containsExactly("0", "1", "2", "3");

        orders.pause();
        KAFKA.sendNumbers(first, 4, 6);
        assertThat(afterSeek(orders, "{'partition':0,'to':'end'}")).isEmpty();
        assertThat(KAFKA.committed(orders.groupId(), first)).isEqualTo(6);
    }

    @Test
    void changesWorkersAndRateWithoutARebalance() throws InterruptedException {
        CountDownLatch running = new CountDownLatch(3);
        APP.assigned(orders().setting("dispatch", POOL).setting("workers", 1).handler(String.class, value -> {
            running.countDown();
            running.await();
        }));
        String generation = APP.get("penstock/orders").at("/members/0/generation");

        assertThat(APP.post("penstock/orders/workers", "{'to':3}").status()).isEqualTo(200);
        assertThat(APP.post("penstock/orders/rate-limit", "{'to':250}").status())
                .isEqualTo(200);
        KAFKA.sendNumbers(first, 0, 3);

        assertThat(running.await(PATIENCE.toSeconds(), TimeUnit.SECONDS)).isTrue();
        Answer report = APP.get("penstock/orders");
        assertThat(report.at("/settings/workers")).isEqualTo("3");
        assertThat(report.at("/settings/rate-limit")).isEqualTo("250.0");
        assertThat(report.at("/members/0/generation")).isNotEmpty().isEqualTo(generation);

        APP.post("penstock/orders/rate-limit", "{'to':'none'}");
        assertThat(APP.get("penstock/orders").at("/settings/rate-limit")).isEqualTo("0.0");
    }

    @Test
    void badRequestsAreRefusedWithTheirCause(CapturedOutput log) {
        APP.assigned(orders().handler(String.class, seen::add));

        assertRefused(APP.get("penstock/order"), 404, "The ids are [orders]");
        assertRefused(APP.post("penstock/order/pause"), 404, "No listener has the id 'order'");
        assertRefused(APP.post("penstock/orders"), 404, "Name a listener and an operation");
        assertRefused(APP.post("penstock/orders/halt"), 404, "There is no operation 'halt'");
        assertRefused(APP.post("penstock/orders/seek", "{'to':'end'}"), 400, "'partition' is missing");
        assertRefused(
                APP.post("penstock/orders/seek", "{'partition':0,'to':'noon'}"), 400, "'to' must be beginning, end");
        assertRefused(APP.post("penstock/orders/seek", "{'partition':0,'to':-1}"), 400, "negative");
        assertRefused(APP.post("penstock/orders/seek", "{'partition':0,'to':99}"), 400, "99");
        assertRefused(APP.post("penstock/orders/seek", "{'partition':'all','to':0}"), 400, "name that partition");
        assertRefused(APP.post("penstock/orders/seek", "{'partition':0,'to':'end','offset':0}"), 400, "either");
        assertRefused(APP.post("penstock/orders/pause", "{'topic':'" + topic + "'}"), 400, "or 'all'");
        assertRefused(APP.post("penstock/orders/skip", "{'partition':7,'offset':0}"), 400, "does not own partition 7");
        assertRefused(APP.post("penstock/orders/skip", "{'partition':0}"), 400, "'offset' is missing");
        assertRefused(APP.post("penstock/orders/skip", "{'partition':0,'offset':5}"), 400, "5");
        assertRefused(APP.post("penstock/orders/rate-limit", "{'to':'NaN'}"), 400, "records a second");
        assertRefused(APP.post("penstock/orders/rate-limit", "{'to':'5d'}"), 400, "records a second");
        assertRefused(APP.post("penstock/orders/rate-limit", "{'to':-1}"), 400, "rate-limit must");
        assertRefused(APP.post("penstock/orders/replay"), 409, "topic " + topic + "-dlt does not exist");
        assertRefused(APP.post("penstock/orders/workers", "{'to':4}"), 409, "workers");
        assertRefused(
                APP.post("penstock/orders/pause", "{'topic':'a\\nforged line','partition':0}"), 400, "does not own");
        assertThat(log).contains("topic=a forged line").doesNotContain("\nforged line");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            pause             | {'partiton':2}                          | partiton
            pause             | {'offset':2}                            | offset
            pause?partiton=2  | {}                                      | partiton
            pause             | {'id':'other'}                          | id
            resume            | {'operation':'pause'}                   | operation
            seek              | {'partition':0,'to':'end','force':true} | force
            skip              | {'partition':0,'offset':0,'to':5}       | to
            dead-letter       | {'partition':0,'offset':0,'reason':'x'} | reason
            replay            | {'dryRun':true}                         | dryRun
            replay            | {'partition':2,'offset':0}              | offset', 'partition
            workers           | {'to':4,'topic':'orders'}               | topic
            rate-limit        | {'to':4,'partition':0}                  | partition
            """)
    void aFieldThatTheOperationDoesNotUseIsNamedAndNothingHappens(String operation, String body, String field) {
        APP.create(orders().setting("dispatch", POOL).handler(String.class, seen::add));
        String settings = APP.get("penstock/orders").json().at("/settings").toString();

        assertRefused(APP.post("penstock/orders/" + operation, body), 400, "does not use '" + field + "'");

        Answer after = APP.get("penstock/orders");
        assertThat(after.at("/state")).isNotEqualTo("paused");
        assertThat(after.json().at("/settings").toString()).isEqualTo(settings);
    }

    @Test
    void aNullFieldDoesNotSelectTheWholeListener() {
        ListenerContainer orders = APP.create(orders().handler(String.class, seen::add));

        assertRefused(APP.post("penstock/orders/pause", "{'partition':null}"), 400, "null was sent for 'partition'");
        assertThat(orders.isPaused()).isFalse();

        orders.pause();
        assertRefused(APP.post("penstock/orders/resume", "{'topic':null}"), 400, "null was sent for 'topic'");
        assertThat(orders.isPaused()).isTrue();
    }

    @Test
    void aNullFieldIsAbsentAndAQueryParameterIsAField() {
        APP.assigned(orders().handler(String.class, seen::add));

        assertThat(APP.post("penstock/orders/pause", "{'topic':null,'partition':0,'offset':null}")
                        .at("/paused/0"))
                .isEqualTo(first.toString());
        assertThat(APP.post("penstock/orders/resume?partition=0").at("/resumed/0"))
                .isEqualTo(first.toString());
    }

    @ParameterizedTest
    @ValueSource(strings = {"dead", "stopped"})
    void noOperationFitsAListenerThatIsNotRunning(String state) {
        KAFKA.sendNumbers(first, 0, 1);
        APP.create(orders().setting("dispatch", POOL)
                .setting("auto-startup", state.equals("dead"))
                .setting("on-failure", "stop")
                .handler(String.class, value -> {
                    throw new IllegalStateException("refused");
                }));
        eventually(() -> assertThat(APP.get("penstock/orders").at("/state")).isEqualTo(state));

        Map.of(
                        "pause", "{}",
                        "resume", "{}",
                        "seek", "{'partition':0,'to':'end'}",
                        "skip", "{'partition':0,'offset':0}",
                        "dead-letter", "{'partition':0,'offset':0}",
                        "replay", "{}",
                        "workers", "{'to':2}",
                        "rate-limit", "{'to':2}")
                .forEach((operation, body) ->
                        assertRefused(APP.post("penstock/orders/" + operation, body), 409, "The listener is " + state));
    }

    @Test
    void writesAreRefusedUnlessSwitchedOnByName(CapturedOutput log) {
        try (var app = new ServedApplication("--management.endpoints.access.default=unrestricted")) {
            ListenerContainer orders = app.create(orders().handler(String.class, seen::add));

            assertRefused(app.post("penstock/orders/pause"), 403, "management.endpoint.penstock.access=unrestricted");

            assertThat(orders.isPaused()).isFalse();
            assertThat(app.get("penstock/orders").status()).isEqualTo(200);
            assertThat(log).contains("Listener orders: pause was refused");
        }
    }

    private ListenerDefinition.Builder orders() {
        return listener("orders", topic);
    }

    private ListenerContainer stuckAtOffsetOne(String dispatch) {
        failingValue = "private-1";
        KAFKA.sendAll(IntStream.range(0, 3)
                .mapToObj(i ->
                        new ProducerRecord<>(topic, 0, "private-key".getBytes(UTF_8), ("private-" + i).getBytes(UTF_8)))
                .toList());
        ListenerContainer orders = APP.create(orders().setting("dispatch", dispatch)
                .setting("stall-timeout", "300ms")
                .handler(String.class, value -> {
                    if (value.equals(failingValue)) {
                        throw new IllegalStateException("refused");
                    }
                    seen.add(value);
                }));
        eventually(() -> assertThat(APP.get("penstock/orders").at("/state")).isEqualTo("stalled"));
        return orders;
    }

    private List<String> afterSeek(ListenerContainer orders, String body) {
        seen.clear();
        Answer answer = APP.post("penstock/orders/seek", body);
        assertThat(answer.status()).as(answer.text()).isEqualTo(200);
        orders.resume();
        orders.awaitCaughtUp(PATIENCE);
        return seen;
    }

    private static void assertRefused(Answer answer, int status, String cause) {
        assertThat(answer.status()).as(answer.text()).isEqualTo(status);
        assertThat(answer.at("/error")).contains(cause);
    }
}
