package io.penstock.autoconfigure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Timestamp;
import io.penstock.container.ListenerDefinition;
import io.penstock.listener.Dispatch;
import io.penstock.listener.FailurePolicy;
import java.io.IOException;
import java.net.ConnectException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.message.RawMessageEncoder;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.LongDeserializer;
import org.apache.kafka.common.serialization.LongSerializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Scope;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.core.io.DefaultResourceLoader;
import org.springframework.kafka.support.serializer.ErrorHandlingDeserializer;
import org.springframework.kafka.support.serializer.JacksonJsonDeserializer;
import org.springframework.validation.Errors;
import org.springframework.validation.Validator;

class DeserializersTest {

    private static final Schema SCHEMA = SchemaBuilder.record("Order")
            .fields()
            .requiredString("id")
            .requiredInt("count")
            .endRecord();

    private final Running app = new Running();

    @AfterEach
    void stop() {
        app.close();
    }

    record Order(String id) {}

    private <T> List<T> read(Class<T> type) {
        List<T> seen = new CopyOnWriteArrayList<>();
        app.registry()
                .create(ListenerDefinition.withId("reader").topics(app.topic).handler(type, seen::add));
        app.catchUp();
        return seen;
    }

    private List<FailurePolicy.Failure> failures() {
        return app.bean(Failures.class).all;
    }

    /** Reuses its decoder, as deserializers written for one consumer thread do, and notices a second thread. */
    public static class Avro implements Deserializer<GenericRecord> {
        static final AtomicInteger OPEN = new AtomicInteger();

        private final Semaphore alone = new Semaphore(1);
        private GenericDatumReader<GenericRecord> reader = new GenericDatumReader<>(SCHEMA);
        private BinaryDecoder decoder;

        @Override
        public void configure(Map<String, ?> configs, boolean isKey) {
            OPEN.incrementAndGet();
            reader = new GenericDatumReader<>(new Schema.Parser().parse((String) configs.get("avro.schema")));
        }

        @Override
        public GenericRecord deserialize(String topic, byte[] data) {
            if (!alone.tryAcquire()) {
                throw new IllegalStateException("Two threads share a deserializer");
            }
            try {
                decoder = DecoderFactory.get().binaryDecoder(data, decoder);
                Thread.yield();
                return reader.read(null, decoder);
            } catch (IOException e) {
                throw new SerializationException(e);
            } finally {
                alone.release();
            }
        }

        @Override
        public void close() {
            OPEN.decrementAndGet();
        }
    }

    static class Beans {
        @Bean(destroyMethod = "")
        Avro sharedAvro() {
            return new Avro();
        }

        @Bean
        @Scope("prototype")
        Avro prototypeAvro() {
            Avro avro = new Avro();
            avro.configure(Map.of("avro.schema", SCHEMA.toString()), false);
            return avro;
        }

        @Bean
        Deserializer<Timestamp> forgiving() {
            return new ErrorHandlingDeserializer<>(new Protobuf());
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"io.penstock.autoconfigure.DeserializersTest$Avro", "sharedAvro", "prototypeAvro"})
    void avroIsSafeAmongParallelWorkers(String deserializer) throws IOException {
        RawMessageEncoder<GenericRecord> encoder = new RawMessageEncoder<>(GenericData.get(), SCHEMA);
        List<GenericRecord> orders = new ArrayList<>();
        List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>(List.of(app.record(null, new byte[] {40, 1})));
        for (int i = 0; i < 1000; i++) {
            orders.add(new GenericRecordBuilder(SCHEMA)
                    .set("id", "order-" + i)
                    .set("count", i)
                    .build());
            records.add(app.record(null, encoder.encode(orders.get(i)).array()));
        }
        app.kafka.sendAll(records);
        app.with("penstock.dispatch", Dispatch.POLL_THEN_THREAD_POOL)
                .with("penstock.value-deserializer", deserializer)
                .with("penstock.properties.avro.schema", SCHEMA)
                .start(Failures.class, Beans.class);

        assertThat(read(GenericRecord.class).stream().sorted(Comparator.comparing(order -> (int) order.get("count"))))
                .containsExactlyElementsOf(orders);
        assertThat(failures()).singleElement().matches(FailurePolicy.Failure::permanent);
        app.close();
        assertThat(Avro.OPEN).hasValue(0);
    }

    public static class Protobuf implements Deserializer<Timestamp> {
        @Override
        public Timestamp deserialize(String topic, byte[] data) {
            try {
                return Timestamp.parseFrom(data);
            } catch (InvalidProtocolBufferException e) {
                throw new SerializationException(e);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "io.penstock.autoconfigure.DeserializersTest$Protobuf",
                "org.springframework.kafka.support.serializer.ErrorHandlingDeserializer",
                "forgiving"
            })
    void protobufBindsAndItsFailureIsNeverATombstone(String deserializer) {
        Timestamp time = Timestamp.newBuilder().setSeconds(7).build();
        app.with("spring.kafka.consumer.value-deserializer", deserializer)
                .with("spring.kafka.properties.spring.deserializer.value.delegate.class", Protobuf.class.getName())
                .send(app.record(null, new byte[] {8}), app.record(null, time.toByteArray()))
                .start(Failures.class, Beans.class);

        assertThat(read(ConsumerRecord.class))
                .extracting(record -> record.value())
                .containsExactly(time);
        assertThat(failures()).singleElement().satisfies(failure -> {
            assertThat(failure.permanent()).isTrue();
            assertThat(failure.error()).hasMessageContaining("InvalidProtocolBufferException");
        });
    }

    /** Fails as a schema registry's client does, in two ways, before it works. */
    public static class RegistryDown implements Deserializer<String> {
        private int calls;

        @Override
        public String deserialize(String topic, byte[] data) {
            return switch (calls++) {
                case 0 -> throw new SerializationException("No schema", new ConnectException());
                case 1 -> throw new SerializationException("No schema", new Exception("HTTP 503"));
                default -> "{\"id\":\"" + new String(data, UTF_8) + "\"}";
            };
        }
    }

    @Test
    void anOutageIsRetriedAndTextIsThenBoundToTheParameter() {
        app.with("penstock.properties.value.deserializer", RegistryDown.class.getName())
                .send("a")
                .start(Failures.class);

        assertThat(read(Order.class)).containsExactly(new Order("a"));
        assertThat(failures()).hasSize(2).noneMatch(FailurePolicy.Failure::permanent);
    }

    @Test
    void kafkasOwnDeserializersKeepTheirSettings() {
        app.with("spring.kafka.consumer.key-deserializer", LongDeserializer.class.getName())
                .with("spring.kafka.consumer.value-deserializer", StringDeserializer.class.getName())
                .with("spring.kafka.consumer.properties.value.deserializer.encoding", "ISO-8859-1")
                .send(app.record(new LongSerializer().serialize("", 5L), "é".getBytes(StandardCharsets.ISO_8859_1)))
                .start();

        assertThat(read(ConsumerRecord.class))
                .extracting(record -> List.of(record.key(), record.value()))
                .containsExactly(List.of(5L, "é"));
    }

    @Test
    void anEncodingAppliesToTextThoughNoDeserializerIsNamed() {
        byte[] value = "é".getBytes(StandardCharsets.UTF_16BE);
        app.with("spring.kafka.consumer.properties.deserializer.encoding", "UTF-16BE")
                .send(app.record("k".getBytes(StandardCharsets.UTF_16BE), value))
                .start();
        List<Object> seen = new CopyOnWriteArrayList<>();

        app.registry()
                .create(ListenerDefinition.withId("reader")
                        .topics(app.topic)
                        .handler(
                                new ParameterizedTypeReference<ConsumerRecord<String, byte[]>>() {},
                                record -> seen.addAll(List.of(record.key(), record.value()))));
        app.catchUp();

        assertThat(seen).containsExactly("k", value);
    }

    @Test
    void springKafkasJsonDeserializerKeepsItsTypeMapping() {
        app.with("spring.kafka.consumer.value-deserializer", JacksonJsonDeserializer.class.getName())
                .with("spring.kafka.consumer.properties.spring.json.type.mapping", "order:" + Order.class.getName())
                .send(app.record(null, "{\"id\":\"a\"}", "__TypeId__", "order"))
                .start();

        assertThat(read(Object.class)).containsExactly(new Order("a"));
    }

    @Test
    void whatSpringKafkasJsonDeserializerRefusesIsLocatedWithoutQuotingIt() {
        app.with("spring.kafka.consumer.value-deserializer", JacksonJsonDeserializer.class.getName())
                .with("spring.kafka.consumer.properties.spring.json.value.default.type", Order.class.getName())
                .send("{\"id\":[\"s3cret\"]}")
                .start(Failures.class);

        assertThat(read(Order.class)).isEmpty();
        assertThat(app.bean(Failures.class).messages())
                .singleElement()
                .asString()
                .contains("does not fit the type String at $.id")
                .doesNotContain("s3cret");
    }

    @Test
    void itsSettingsOutliveTheDependency() {
        app.with("spring.kafka.consumer.value-deserializer", ErrorHandlingDeserializer.class.getName())
                .with(
                        "spring.kafka.consumer.properties.spring.deserializer.value.delegate.class",
                        JacksonJsonDeserializer.class.getName())
                .send("{\"id\":\"a\"}")
                .start(builder -> builder.resourceLoader(new DefaultResourceLoader(
                        new FilteredClassLoader("org.springframework.kafka", "org.springframework.boot.kafka"))));

        assertThat(read(Order.class)).containsExactly(new Order("a"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"JacksonJsonDeserializer", "JsonDeserializer"})
    void aTypeHeaderThatCannotBeFollowedIsTheRecordsFault(String deserializer) {
        String json = "{\"id\":\"a\"}";
        app.with(
                        "spring.kafka.consumer.value-deserializer",
                        "org.springframework.kafka.support.serializer." + deserializer)
                .with("spring.kafka.consumer.properties.spring.json.trusted.packages", "shop,io.penstock.autoconfigure")
                .send(
                        app.record(null, json, "__TypeId__", "shop.Absent"),
                        app.record(null, json, "__TypeId__", "elsewhere.Order"),
                        app.record(null, json, "__TypeId__", "s3cret\nline"),
                        app.record(null, json),
                        app.record(null, "[]", "__TypeId__", "java.util.ArrayList"),
                        app.record(null, "\"{\\\"id\\\":1}\"", "__TypeId__", Order.class.getName()),
                        app.record(null, json, "__TypeId__", Order.class.getName()))
                .start(Failures.class);

        assertThat(read(Order.class)).containsExactly(new Order("a"));
        assertThat(app.bean(Failures.class).messages())
                .zipSatisfy(
                        List.of(
                                "names shop.Absent, which this application does not have",
                                "names elsewhere.Order, whose package is not trusted",
                                "names a class, whose package is not trusted",
                                "it has no type header",
                                "the header for its elements is missing",
                                "JSON encoded twice"),
                        (message, part) -> assertThat(message).contains(part).doesNotContain("s3cret"));
    }

    @Test
    void recordsThatNameAnAbsentClassAreAllDeadLetteredAtOnce() {
        app.kafka.createTopic(new NewTopic(app.topic + "-dlt", 1, (short) 1));
        app.kafka.sendAll(Collections.nCopies(10, app.record(null, "{}", "__TypeId__", "shop.Absent")));
        app.with("spring.kafka.consumer.value-deserializer", JacksonJsonDeserializer.class.getName())
                .with("spring.kafka.consumer.properties.spring.json.trusted.packages", "*")
                .with("penstock.listeners.reader.on-failure", "dead-letter")
                .with("penstock.listeners.reader.retry.initial-delay", "10m")
                .with("penstock.listeners.reader.retry.max-delay", "10m")
                .start();

        assertThat(read(Order.class)).isEmpty();
        assertThat(app.committed()).isEqualTo(10);
    }

    public static class NoBlankIds implements Validator {
        @Override
        public boolean supports(Class<?> type) {
            return true;
        }

        @Override
        public void validate(Object order, Errors errors) {
            if (((Order) order).id().isEmpty()) {
                errors.reject("blank");
            }
        }
    }

    @Test
    void whatErrorHandlingDeserializersValidatorRejectsIsTheRecordsFault() {
        String keys = "spring.kafka.consumer.properties.spring.";
        app.with("spring.kafka.consumer.value-deserializer", ErrorHandlingDeserializer.class.getName())
                .with(keys + "deserializer.value.delegate.class", JacksonJsonDeserializer.class.getName())
                .with(keys + "deserializer.validator.class", NoBlankIds.class.getName())
                .with(keys + "json.value.default.type", Order.class.getName())
                .send("{\"id\":\"\"}", "{\"id\":\"a\"}")
                .start(Failures.class);

        assertThat(read(Order.class)).containsExactly(new Order("a"));
        assertThat(app.bean(Failures.class).messages())
                .singleElement()
                .asString()
                .contains("rejects it");
    }
}
