package io.penstock.autoconfigure;

import static io.penstock.autoconfigure.Running.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.annotation.Binary;
import io.penstock.annotation.ConsumerListener;
import io.penstock.annotation.Header;
import io.penstock.annotation.Key;
import io.penstock.listener.Acknowledgment;
import io.penstock.listener.Dispatch;
import io.penstock.listener.RecordInfo;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Min;
import java.io.IOException;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.DoubleSerializer;
import org.apache.kafka.common.serialization.IntegerSerializer;
import org.apache.kafka.common.serialization.LongSerializer;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.boot.validation.autoconfigure.ValidationAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.support.KafkaHeaders;
import org.springframework.messaging.handler.annotation.Payload;
import org.springframework.validation.annotation.Validated;

/** Every shape of listener method, against a real broker. */
class ParametersTest {

    private static final UUID TRACE = UUID.fromString("123e4567-e89b-12d3-a456-426614174000");

    private final Running app = new Running();

    @AfterEach
    void stop() {
        app.close();
    }

    record Order(String id, @Min(1) int count) {}

    abstract static class Noting {
        final List<Object> seen = new CopyOnWriteArrayList<>();

        void note(Object... values) {
            seen.add(values.length == 1 ? values[0] : Arrays.asList(values));
        }
    }

    private List<Object> seenBy(Class<? extends Noting> listener, Class<?>... more) {
        Class<?>[] beans = Stream.concat(Stream.of(listener, Failures.class), Stream.of(more))
                .toArray(Class[]::new);
        return app.start(beans).catchUp().bean(listener).seen;
    }

    private List<String> failures() {
        return app.bean(Failures.class).messages();
    }

    static class Everything extends Noting {
        @ConsumerListener(topics = "${topic}")
        private void on(
                @Key long key,
                Order order,
                ConsumerRecord<byte[], String> record,
                @Header("trace") UUID trace,
                @Header @Binary int hops,
                @Header("when") Instant when,
                @Header("from") Order from,
                @Header("absent") @Nullable String absent,
                @Header("raw") Optional<byte[]> raw,
                Headers headers,
                RecordInfo info) {
            note(
                    key,
                    order,
                    record.key().length,
                    record.value(),
                    trace,
                    hops,
                    when,
                    from,
                    absent,
                    raw.orElseThrow()[0]);
            note(headers.toArray().length, info.topic(), info.offset(), info.attempt());
        }
    }

    @ParameterizedTest
    @EnumSource
    void bindsEveryPartOfARecord(Dispatch dispatch) {
        String json = "{\"id\":\"é\",\"count\":2}";
        app.with("penstock.dispatch", dispatch)
                .send(app.record(
                        "42",
                        json,
                        "trace",
                        TRACE.toString(),
                        "hops",
                        "1",
                        "hops",
                        new byte[] {0, 0, 1, 0},
                        "when",
                        "\"2026-01-02T03:04:05Z\"",
                        "from",
                        json,
                        "raw",
                        new byte[] {-7}));

        Order order = new Order("é", 2);
        Instant when = Instant.parse("2026-01-02T03:04:05Z");
        assertThat(seenBy(Everything.class))
                .containsExactly(
                        Arrays.asList(42L, order, 2, json, TRACE, 256, when, order, null, (byte) -7),
                        List.of(6, app.topic, 0L, 1));
    }

    static class Batches extends Noting {
        @ConsumerListener(topics = "${topic}")
        void on(List<Order> orders, @Key List<@Nullable String> keys, List<ConsumerRecord<?, ?>> records) {
            for (int i = 0; i < orders.size(); i++) {
                note(orders.get(i).id(), keys.get(i), records.get(i).offset());
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void aBatchLosesOnlyTheRecordThatCannotBind(Dispatch dispatch) {
        app.with("penstock.dispatch", dispatch)
                .send(
                        app.record("k", "{\"id\":\"a\",\"count\":1}"),
                        app.record("k", "not json"),
                        app.record(null, "{\"id\":\"c\",\"count\":1}"));

        assertThat(seenBy(Batches.class))
                .containsExactlyInAnyOrder(List.of("a", "k", 0L), Arrays.asList("c", null, 2L));
        assertThat(app.bean(Failures.class).all).singleElement().satisfies(failure -> {
            assertThat(failure.record().offset()).isEqualTo(1);
            assertThat(failure.permanent()).isTrue();
        });
    }

    static class Tombstones extends Noting {
        @ConsumerListener(topics = "${topic}", groupId = "${topic}-a")
        void nullable(@Nullable Order order) {
            note("nullable", order);
        }

        @ConsumerListener(topics = "${topic}", groupId = "${topic}-b")
        void optional(Optional<String> text) {
            note("optional", text);
        }

        @ConsumerListener(topics = "${topic}", groupId = "${topic}-c")
        void whole(ConsumerRecord<String, Order> record) {
            note(record.key(), record.value());
        }

        @ConsumerListener(topics = "${topic}", groupId = "${topic}-d")
        void strict(String text) {
            note("strict", text);
        }
    }

    @Test
    void aTombstoneIsNullWhereThatIsAllowedAndAFailureElsewhere() {
        app.send(app.record("gone", null));

        assertThat(seenBy(Tombstones.class))
                .containsExactlyInAnyOrder(
                        Arrays.asList("nullable", null),
                        List.of("optional", Optional.empty()),
                        Arrays.asList("gone", null));
        assertThat(failures()).singleElement().asString().contains("tombstone", "@Nullable");
    }

    static class Strict extends Noting {
        @ConsumerListener(topics = "${topic}")
        void on(@Key UUID key, @Header("hops") int hops, @Valid Order order) {
            note(order.id());
        }
    }

    @Test
    void whatIsMissingOrInvalidIsNamed() {
        String good = "{\"id\":\"a\",\"count\":1}";
        String key = TRACE.toString();
        app.send(
                app.record(null, good, "hops", "1"),
                app.record("s3cret", good, "hops", "1"),
                app.record(key, good),
                app.record(key, good, "hops", "s3cret"),
                app.record(key, "{\"id\":\"s3cret\",\"count\":0}", "hops", "1"),
                app.record(key, "null", "hops", "1"),
                app.record(key, good, "hops", "s3cret", "hops", " 1\r\n", "hop", null, "hopsé", "2"));

        assertThat(seenBy(Strict.class, ValidationAutoConfiguration.class)).containsExactly("a");
        assertThat(failures())
                .noneMatch(message -> message.contains("s3cret"))
                .zipSatisfy(
                        List.of(
                                "key is missing",
                                "key is not the text of a UUID",
                                "header 'hops' is missing",
                                "header 'hops' is not the text of",
                                "value is not valid: count ",
                                "value reads as null"),
                        (message, part) -> assertThat(message).contains(part));
    }

    static class ValidBatches extends Noting {
        @ConsumerListener(topics = "${topic}")
        void on(List<@Valid Order> orders) {
            orders.forEach(order -> note(order.id()));
        }
    }

    @Test
    void eachRecordOfABatchIsValidated() {
        app.send("{\"id\":\"a\",\"count\":0}", "{\"id\":\"b\",\"count\":1}");
        assertThat(seenBy(ValidBatches.class, ValidationAutoConfiguration.class))
                .containsExactly("b");
        assertThat(failures()).hasSize(1);
    }

    static class ValidMaps extends Noting {
        @ConsumerListener(topics = "${topic}")
        void on(Map<String, @Valid Order> orders) {
            note(orders.keySet());
        }
    }

    @Test
    void theValuesOfAMapAreValidated() {
        app.send("{\"a\":{\"count\":0}}", "{\"b\":{\"count\":1}}");
        assertThat(seenBy(ValidMaps.class, ValidationAutoConfiguration.class)).containsExactly(Set.of("b"));
        assertThat(failures()).singleElement().asString().contains("not valid: count");
    }

    interface Contract<V> {
        @ConsumerListener(topics = "${topic}")
        void on(List<ConsumerRecord<@Binary Integer, @Valid V>> records);
    }

    interface OrderContract extends Contract<Order> {}

    static class Implementing extends Noting implements OrderContract {
        @Override
        public void on(List<ConsumerRecord<Integer, Order>> records) {
            records.forEach(record -> note(record.key()));
        }
    }

    @Test
    void annotationsOnTypeArgumentsAreInheritedWithTheListener() {
        IntegerSerializer binary = new IntegerSerializer();
        app.send(
                app.record(binary.serialize("", 825373492), "{\"count\":1}"),
                app.record(binary.serialize("", 825373493), "{\"count\":0}"));
        assertThat(seenBy(Implementing.class, ValidationAutoConfiguration.class))
                .containsExactly(825373492);
        assertThat(failures()).singleElement().asString().contains("not valid: count");
    }

    interface Sink<T> {}

    abstract static class Receiving<T> extends Noting {
        @ConsumerListener(topics = "${topic}", groupId = "${random.uuid}")
        void on(T value) {
            note(value);
        }
    }

    static class Generic<U, T> extends Receiving<T> implements Sink<T> {}

    static class Bounded<T extends Order> extends Receiving<T> {}

    static class GenericBeans {
        @Bean
        Bounded<?> byBound() {
            return new Bounded<>();
        }

        @Bean
        Generic<String, Order> byClass() {
            return new Generic<>();
        }

        @Bean
        Sink<Order> byInterface() {
            return new Generic<>();
        }

        @Bean
        FactoryBean<Sink<Order>> byFactory() {
            return new FactoryBean<>() {
                @Override
                public Sink<Order> getObject() {
                    return new Generic<>();
                }

                @Override
                public Class<?> getObjectType() {
                    return Generic.class;
                }
            };
        }

        @Bean
        Object untyped() {
            return new Generic<>();
        }
    }

    @Test
    void aGenericListenerTakesTheTypeThatItsBeanMethodDeclares() {
        String json = "{\"id\":\"a\",\"count\":1}";
        Order order = new Order("a", 1);
        app.send(json).start(GenericBeans.class).catchUp();

        assertThat(List.of("byBound", "byClass", "byInterface", "byFactory", "untyped"))
                .flatMap(name -> app.context().getBean(name, Noting.class).seen)
                .containsExactly(order, order, order, order, json);
    }

    interface Bulk {}

    record Quantity(@Min(value = 10, groups = Bulk.class) int count) {}

    static class BulkOnly extends Noting {
        @ConsumerListener(topics = "${topic}")
        void on(@Validated(Bulk.class) Quantity[] quantities) {
            note(quantities.length);
        }
    }

    @Test
    void validationGroupsApplyToEachElementOfAJsonArray() {
        app.send("[{\"count\":10},{\"count\":9}]", "[{\"count\":10}]");
        assertThat(seenBy(BulkOnly.class, ValidationAutoConfiguration.class)).containsExactly(1);
        assertThat(failures()).singleElement().asString().contains("not valid: count");
    }

    static class Moved extends Noting {
        @ConsumerListener(topics = "${topic}")
        void on(
                @Payload(required = false) String value,
                @org.springframework.messaging.handler.annotation.Header(KafkaHeaders.RECEIVED_KEY) String key,
                @org.springframework.messaging.handler.annotation.Header(name = "tenant", defaultValue = "none")
                        String tenant,
                @Header(KafkaHeaders.RECEIVED_TOPIC) String topic,
                @Header(KafkaHeaders.RECEIVED_PARTITION) String partition,
                @Header(KafkaHeaders.OFFSET) long offset,
                @Header(KafkaHeaders.RECEIVED_TIMESTAMP) long timestamp,
                @Header(KafkaHeaders.TIMESTAMP_TYPE) String timestampType,
                @Header(KafkaHeaders.DELIVERY_ATTEMPT) int attempt,
                @Header(KafkaHeaders.GROUP_ID) String group) {
            if (attempt == 1) {
                throw new IllegalStateException("not yet");
            }
            note(value, key, tenant, topic, partition, offset, timestamp, timestampType, attempt, group);
        }
    }

    @Test
    void springKafkasParameterAnnotationsKeepWorking() {
        long now = System.currentTimeMillis();
        app.send(new ProducerRecord<byte[], byte[]>(app.topic, 0, now, Running.bytes("k"), null));
        assertThat(seenBy(Moved.class))
                .containsExactly(
                        Arrays.asList(null, "k", "none", app.topic, "0", 0L, now, "CREATE_TIME", 2, app.group));
    }

    abstract static class Handling<T> extends Noting {
        @ConsumerListener(topics = "${topic}")
        void on(Map<String, List<T>> value) {
            note(value);
        }
    }

    static class Inheriting extends Handling<Order> {}

    @Test
    void aGenericSuperclassGetsItsSubclasssType() {
        app.send("{\"open\":[{\"id\":\"a\",\"count\":1}]}");
        assertThat(seenBy(Inheriting.class)).containsExactly(Map.of("open", List.of(new Order("a", 1))));
    }

    static class Later {
        final List<CompletableFuture<String>> stages = new CopyOnWriteArrayList<>();

        @ConsumerListener(topics = "${topic}")
        CompletableFuture<String> on(byte[] value) {
            CompletableFuture<String> stage = new CompletableFuture<>();
            stages.add(stage);
            return stage;
        }
    }

    @ParameterizedTest
    @EnumSource
    void aRecordIsFinishedOnlyWhenItsStageSucceeds(Dispatch dispatch) {
        app.with("penstock.dispatch", dispatch).send("a").start(Later.class);
        List<CompletableFuture<String>> stages = app.bean(Later.class).stages;

        eventually().until(() -> stages.size() == 1);
        stages.get(0).completeExceptionally(new IOException("not this time"));
        eventually().until(() -> stages.size() == 2);
        assertThat(app.committed()).isLessThan(1);
        stages.get(1).complete("done");

        assertThat(app.catchUp().committed()).isEqualTo(1);
    }

    static class Manual {
        final Map<String, Acknowledgment> pending = new ConcurrentHashMap<>();

        @ConsumerListener(topics = "${topic}")
        void on(String value, Acknowledgment acknowledgment) {
            pending.put(value, acknowledgment);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aRecordIsFinishedOnlyWhenItIsAcknowledged(Dispatch dispatch) {
        app.with("penstock.dispatch", dispatch).send("a", "b").start(Manual.class);
        Map<String, Acknowledgment> pending = app.bean(Manual.class).pending;
        eventually().until(() -> pending.size() == 2);

        pending.get("a").acknowledge();
        eventually().until(() -> app.committed() >= 1);
        assertThat(app.committed()).isEqualTo(1);
        pending.get("b").acknowledge();

        assertThat(app.catchUp().committed()).isEqualTo(2);
    }

    static class BinaryParts extends Noting {
        @ConsumerListener(topics = "${topic}", groupId = "${topic}-a")
        void single(@Key @Binary int id, @Header("hops") Optional<@Binary Long> hops, @Binary double price) {
            note(id, hops, price);
        }

        @ConsumerListener(topics = "${topic}", groupId = "${topic}-b")
        void batch(List<ConsumerRecord<@Binary Integer, byte[]>> records, @Key List<byte[]> raw) {
            for (int i = 0; i < records.size(); i++) {
                note(records.get(i).key(), raw.get(i).length);
            }
        }
    }

    @Test
    void binaryPartsArriveAsTheirNumbersAndTextIsRefusedInTheirPlace() {
        IntegerSerializer ints = new IntegerSerializer();
        byte[] price = new DoubleSerializer().serialize("", 2.5);
        app.send(
                app.record(ints.serialize("", 825373492), price, "hops", new LongSerializer().serialize("", -1L)),
                app.record(ints.serialize("", 540090417), price),
                app.record("7", price));

        assertThat(seenBy(BinaryParts.class))
                .containsExactlyInAnyOrder(
                        List.of(825373492, Optional.of(-1L), 2.5),
                        List.of(540090417, Optional.empty(), 2.5),
                        List.of(825373492, 4),
                        List.of(540090417, 4));
        assertThat(failures()).hasSize(2).allMatch(message -> message.endsWith("If it is text, remove @Binary"));
    }

    static class IgnoresItsKey extends Noting {
        @ConsumerListener(topics = "${topic}")
        void on(ConsumerRecord<String, String> record) {
            note(record.value().equals("look") ? record.key() : record.value());
        }
    }

    @Test
    void aRecordsKeyThatIsNoTextFailsOnlyWhenItIsAskedFor() {
        byte[] key = new LongSerializer().serialize("", 200L);
        app.send(app.record(key, "ignore"), app.record(key, "look"));

        assertThat(seenBy(IgnoresItsKey.class)).containsExactly("ignore");
        assertThat(failures()).singleElement().asString().contains("key is not UTF-8 text", "@Binary long");
    }

    static class Letters extends Noting {
        @ConsumerListener(topics = "${topic}", groupId = "${topic}-a")
        void fails(Order order) {}

        @ConsumerListener(topics = "${topic}-dlt", groupId = "${topic}-b")
        void on(
                @Header(KafkaHeaders.DLT_ORIGINAL_TOPIC) String topic,
                @Header(KafkaHeaders.DLT_ORIGINAL_PARTITION) long partition,
                @Header(KafkaHeaders.DLT_ORIGINAL_OFFSET) String offset,
                @Header(KafkaHeaders.DLT_ORIGINAL_TIMESTAMP) Instant time,
                @Header("penstock_dlt-attempts") int attempts) {
            note(topic, partition, offset, time, attempts);
        }
    }

    @Test
    void aDeadLettersNumbersNeedNoMark() {
        Instant time = Instant.ofEpochMilli(System.currentTimeMillis());
        app.kafka.createTopic(new NewTopic(app.topic + "-dlt", 1, (short) 1));
        app.with("penstock.on-failure", "dead-letter")
                .send(new ProducerRecord<byte[], byte[]>(
                        app.topic, 0, time.toEpochMilli(), null, Running.bytes("bad")));
        List<Object> seen = app.start(Letters.class).bean(Letters.class).seen;

        eventually().until(() -> !seen.isEmpty());
        assertThat(seen).containsExactly(List.of(app.topic, 0L, "0", time, 1));
    }
}
