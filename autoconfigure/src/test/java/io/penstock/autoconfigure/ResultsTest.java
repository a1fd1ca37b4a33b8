package io.penstock.autoconfigure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.annotation.ConsumerListener;
import io.penstock.container.ListenerDefinition;
import io.penstock.internal.support.Causes;
import io.penstock.listener.RecordFilter;
import io.penstock.listener.RecordInterceptor;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Serializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.kafka.autoconfigure.KafkaAutoConfiguration;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.support.SendResult;
import org.springframework.messaging.handler.annotation.SendTo;
import org.springframework.messaging.support.GenericMessage;

/** What listeners return, on a real broker. The tests share one application, and each has topics of its own. */
class ResultsTest {

    private static final String POOL = "poll-then-thread-pool";
    private static final long AN_HOUR_AGO = System.currentTimeMillis() - 3_600_000;

    @AutoClose
    private static final Running APP = new Running()
            .with("spring.jackson.property-naming-strategy", "SNAKE_CASE")
            .with("spring.kafka.producer.acks", "1")
            .with("spring.kafka.producer.value-serializer", StringSerializer.class.getName())
            .start(Stamping.class);

    private final String in = APP.kafka.createTopic(1);
    private final String out = APP.kafka.createTopic(1);
    private final Shop shop = new Shop(out);

    record Receipt(String orderId) {}

    record Broken(String secret) {
        @Override
        public String secret() {
            throw new IllegalArgumentException("Cannot show " + secret);
        }
    }

    static class Shop extends Failures {
        final ByteBuffer reused = ByteBuffer.allocate(8);
        final List<Integer> batchSizes = new CopyOnWriteArrayList<>();
        private final String out;

        Shop(String out) {
            this.out = out;
        }

        @Override
        public Decision decide(Failure failure) {
            all.add(failure);
            return Decision.skip();
        }

        Receipt json(String order) {
            return order.equals("none") ? null : new Receipt(order);
        }

        Optional<String> optional(String order) {
            return Optional.of(order).filter(text -> !text.equals("none"));
        }

        List<String> several(String order) {
            return order.equals("none") ? List.of() : Arrays.asList(order + "1", null, order + "2");
        }

        CompletableFuture<String> later(String order) {
            return CompletableFuture.supplyAsync(() -> order.equals("none") ? null : order);
        }

        ProducerRecord<Optional<String>, Optional<String>> record(String order) {
            return order.equals("none")
                    ? null
                    : new ProducerRecord<>(
                            out, Optional.of("own-" + order), Optional.of(order).filter(text -> !text.equals("b")));
        }

        Object mixed(String order) {
            return order.equals("none") ? null : List.of(order, new ProducerRecord<>(out, 7, new Receipt(order)));
        }

        List<String> batch(List<String> orders) {
            return orders.stream()
                    .map(order -> order.equals("none") ? null : order)
                    .toList();
        }

        List<List<String>> batchOfSeveral(List<String> orders) {
            return orders.stream().map(this::several).toList();
        }

        CompletionStage<List<String>> batchLater(List<String> orders) {
            return CompletableFuture.supplyAsync(() -> batch(orders));
        }

        List<ProducerRecord<Optional<String>, Optional<String>>> batchOfRecords(List<String> orders) {
            return orders.stream().map(this::record).filter(Objects::nonNull).toList();
        }

        List<String> tooFew(List<String> orders) {
            batchSizes.add(orders.size());
            return orders.stream().filter(order -> !order.equals("none")).toList();
        }

        ProducerRecord<byte[], ByteBuffer> reusing(String order) {
            reused.clear().put(Running.bytes(order)).flip();
            ProducerRecord<byte[], ByteBuffer> record = new ProducerRecord<>(
                    out, 0, AN_HOUR_AGO, reused.array(), reused, List.of(new RecordHeader("tag", reused.array())));
            ((RecordHeaders) record.headers()).setReadOnly();
            return record;
        }

        Object unwritable(String order) {
            return switch (order) {
                case "getter" -> List.of("half", new Broken("private-value"));
                case "stream" -> Stream.of(order);
                case "message" -> new GenericMessage<>("private-value");
                default -> order;
            };
        }
    }

    /** Adds a header, and hands out one buffer again and again. */
    public static class Stamping implements Serializer<Receipt> {
        static final AtomicInteger OPEN = new AtomicInteger();
        private final byte[] buffer = new byte[1];
        private final AtomicBoolean inUse = new AtomicBoolean();
        private String stamp = "from the bean";

        @Override
        public void configure(Map<String, ?> keys, boolean isKey) {
            OPEN.incrementAndGet();
            stamp = keys.get("stamp.first") + " " + keys.get("stamp.second") + " " + isKey;
        }

        @Override
        public byte[] serialize(String topic, Receipt receipt) {
            throw new AssertionError("The form with headers is to be used");
        }

        @Override
        public byte[] serialize(String topic, Headers headers, Receipt receipt) {
            assertThat(inUse.getAndSet(true)).isFalse();
            headers.add("stamp", Running.bytes(stamp));
            buffer[0] = Byte.parseByte(receipt.orderId());
            Thread.yield();
            inUse.set(false);
            return buffer;
        }

        @Override
        public void close() {
            OPEN.decrementAndGet();
        }
    }

    @AfterEach
    void removeListeners() {
        APP.registry()
                .containers()
                .forEach(listener -> APP.registry().remove(listener.id()).join());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            json           | ka={"order_id":"a"} null={"order_id":"b"}
            optional       | ka=a null=b
            several        | ka=a1 ka=a2 null=b1 null=b2
            later          | ka=a null=b
            record         | own-a=a own-b=null
            mixed          | ka=a 7={"order_id":"a"} null=b 7={"order_id":"b"}
            batch          | ka=a null=b
            batchOfSeveral | ka=a1 ka=a2 null=b1 null=b2
            batchLater     | ka=a null=b
            batchOfRecords | own-a=a own-b=null
            """)
    void eachFormOfResultIsPublishedUnderTheRightKey(String method, String expected) {
        send("ka", "a", "kn", "none", null, "b");

        run(method, listener());

        assertThat(published()).containsExactly(expected.split(" "));
        assertThat(APP.kafka.readCommitted(out))
                .allSatisfy(result -> assertThat(result.headers()).isEmpty());
        assertThat(shop.all).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "later, none, " + POOL,
        "later, kafka, " + POOL,
        "batchLater, kafka, " + POOL,
        "optional, kafka, thread-per-consumer",
        "batch, kafka, thread-per-consumer"
    })
    void theResultsOfAKeyKeepTheirKeyAndOrder(String method, String exactlyOnce, String dispatch) {
        List<String> sent =
                IntStream.range(0, 2_000).mapToObj(i -> "k" + i % 50 + "=" + i).toList();
        send(sent.stream().flatMap(pair -> Stream.of(pair.split("="))).toArray(String[]::new));

        run(method, listener().setting("exactly-once", exactlyOnce).setting("dispatch", dispatch));

        assertThat(byKey(published())).isEqualTo(byKey(sent));
        assertThat(APP.kafka.endOffset(new TopicPartition(out, 0)) > sent.size())
                .as("whether the topic has the markers of transactions")
                .isEqualTo(exactlyOnce.equals("kafka"));
    }

    @Test
    void aBatchThatReturnsTooFewValuesNeverGivesOneAnothersKey() {
        send("kn", "none", "ka", "a", "kb", "b");

        run("tooFew", listener());

        assertThat(shop.batchSizes).startsWith(3).hasSizeGreaterThan(1);
        assertThat(published()).containsExactly("ka=a", "kb=b");
    }

    @Test
    void whatTheListenerReusesIsCopied() {
        send("k", "a", "k", "b");

        run("reusing", listener().setting("exactly-once", "kafka"));

        assertThat(APP.kafka.readCommitted(out))
                .extracting(result -> "%s %s %s %d"
                        .formatted(
                                (char) result.key()[0],
                                text(result.value()),
                                (char) result.headers().lastHeader("tag").value()[0],
                                result.timestamp()))
                .containsExactly("a a a " + AN_HOUR_AGO, "b b b " + AN_HOUR_AGO);
    }

    @Test
    void aResultThatCannotBeSerializedFailsItsRecordAloneAndIsNotQuoted() {
        send("k", "getter", "k", "first", "k", "stream", "k", "second", "k", "message", "k", "third");

        run("unwritable", listener());

        assertThat(published()).containsExactly("k=first", "k=second", "k=third");
        assertThat(shop.messages())
                .satisfiesExactly(
                        getter -> assertThat(getter)
                                .contains("Broken, cannot be serialized: IllegalArgumentException at $.secret"),
                        stream -> assertThat(stream).contains("Collect the results in a List"),
                        message -> assertThat(message).contains("Return the value, or a ProducerRecord"));
        assertThat(shop.all)
                .allSatisfy(failure ->
                        assertThat(Causes.stackTrace(failure.error())).doesNotContain("private-"));
    }

    @ParameterizedTest
    @CsvSource({"io.penstock.autoconfigure.ResultsTest$Stamping, one two false", "resultsTest.Stamping, from the bean"})
    void aSerializerIsConfiguredUsedByOneThreadAtATimeAndClosed(String name, String stamp) {
        send(IntStream.range(0, 200).mapToObj(i -> String.valueOf(i / 2)).toArray(String[]::new));

        run(
                "json",
                listener()
                        .setting("dispatch", POOL)
                        .setting("value-serializer", name)
                        .setting("properties.stamp.first", "one")
                        .setting("properties.stamp.second", "overridden")
                        .setting("producer.stamp.second", "two"));
        removeListeners();

        assertThat(APP.kafka.readCommitted(out)).hasSize(100).allSatisfy(result -> {
            assertThat(result.value()).containsExactly(Byte.parseByte(text(result.key())));
            assertThat(result.headers())
                    .singleElement()
                    .extracting(header -> text(header.value()))
                    .isEqualTo(stamp);
        });
        assertThat(Stamping.OPEN).hasValue(0);
    }

    static class Hooked implements RecordFilter, RecordInterceptor {
        final List<Object> intercepted = new CopyOnWriteArrayList<>();

        @SendTo("${out}")
        @ConsumerListener(topics = "${topic}")
        List<String> on(List<String> orders) {
            return orders.stream().map(order -> order + "!").toList();
        }

        @Override
        public boolean accept(String listenerId, ConsumerRecord<?, ?> record) {
            return !record.value().equals("foreign");
        }

        @Override
        public void before(String listenerId, ConsumerRecord<?, ?> record) {
            intercepted.add(record.value());
        }
    }

    @Test
    void valuesFollowTheRecordsThatAFilterLetThrough() {
        try (Running app = new Running().with("out", out).with("penstock.exactly-once", "kafka")) {
            // This is meant for the application's other producers, and must not disable transactions.
            app.with("spring.kafka.properties.enable.idempotence", false);
            app.send(
                    app.record("k0", "foreign"),
                    app.record("k1", "a"),
                    app.record("k2", "foreign"),
                    app.record("k3", "b"));
            app.start(Hooked.class).catchUp();
            app.send("foreign").catchUp();

            assertThat(published()).containsExactly("k1=a!", "k3=b!");
            assertThat(app.bean(Hooked.class).intercepted).containsExactly("a", "b");
            assertThat(app.committed()).isEqualTo(5);
        }
    }

    static class Forwarding {
        private final KafkaTemplate<String, String> template;

        Forwarding(KafkaTemplate<String, String> template) {
            this.template = template;
        }

        @ConsumerListener(topics = "${topic}", groupId = "${topic}-sending")
        CompletableFuture<SendResult<String, String>> sending(String order) {
            return template.sendDefault("by", "template");
        }

        @ConsumerListener(topics = "${topic}", sendTo = "${spring.kafka.template.default-topic}")
        Receipt returning(String order) {
            return new Receipt(order);
        }
    }

    @Test
    void aKafkaTemplateKeepsItsOwnSettingsBesideResults() {
        try (Running app = new Running()
                .with("spring.kafka.template.default-topic", out)
                .with("spring.kafka.producer.acks", "1")
                .with("spring.kafka.producer.retries", "0")) {
            app.send("a").start(KafkaAutoConfiguration.class, Forwarding.class).catchUp();

            assertThat(published()).containsExactlyInAnyOrder("by=template", "null={\"orderId\":\"a\"}");
        }
    }

    private ListenerDefinition.Builder listener() {
        return ListenerDefinition.withId("shop").topics(in).groupId(in).sendTo(out);
    }

    private void run(String method, ListenerDefinition.Builder listener) {
        APP.registry()
                .create(listener.method(shop, Idle.method(Shop.class, method)))
                .awaitCaughtUp(Running.PATIENCE);
    }

    /** Sends keys and values in turn, each with a header that no result may inherit. */
    private void send(String... keysAndValues) {
        APP.kafka.sendAll(IntStream.range(0, keysAndValues.length / 2)
                .mapToObj(i -> new ProducerRecord<>(
                        in,
                        0,
                        Running.bytes(keysAndValues[2 * i]),
                        Running.bytes(keysAndValues[2 * i + 1]),
                        List.of(new RecordHeader("incoming", new byte[1]))))
                .toList());
    }

    /** Each as {@code key=value}. */
    private List<String> published() {
        return APP.kafka.readCommitted(out).stream()
                .map(record -> text(record.key()) + "=" + text(record.value()))
                .toList();
    }

    private static String text(byte[] bytes) {
        return bytes == null ? "null" : new String(bytes, UTF_8);
    }

    private static Map<String, List<String>> byKey(List<String> pairs) {
        return pairs.stream().collect(Collectors.groupingBy(pair -> pair.substring(0, pair.indexOf('='))));
    }
}
