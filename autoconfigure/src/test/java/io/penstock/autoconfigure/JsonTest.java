package io.penstock.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import io.penstock.annotation.ConsumerListener;
import io.penstock.container.ListenerDefinition;
import io.penstock.listener.FailurePolicy;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Positive;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.assertj.core.util.Throwables;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.validation.beanvalidation.LocalValidatorFactoryBean;

@ExtendWith(OutputCaptureExtension.class)
class JsonTest {

    private static final String ORDER =
            "{\"id\":\"é\",\"total\":10.50,\"due\":\"2026-01-02\",\"lines\":[{\"count\":2}]}";
    private static final Order EXPECTED =
            new Order("é", new BigDecimal("10.50"), LocalDate.of(2026, 1, 2), List.of(new Line(2)));

    private final Running app = new Running();

    @AfterEach
    void stop() {
        app.close();
    }

    record Order(String id, BigDecimal total, LocalDate due, List<Line> lines) {}

    record Line(int count) {}

    private <T> List<T> read(ParameterizedTypeReference<T> type) {
        List<T> seen = new CopyOnWriteArrayList<>();
        app.start(Failures.class)
                .registry()
                .create(ListenerDefinition.withId("json").topics(app.topic).handler(type, seen::add));
        app.catchUp();
        return seen;
    }

    @Test
    void ordinaryJsonBindsHoweverItWasSaved() {
        app.send(
                ORDER,
                "\uFEFF" + ORDER,
                ORDER.replace(",", ",\r\n\t") + "\r\n",
                ORDER.replace("é", "\\u00e9"),
                ORDER.replace("{\"id\"", "{\"new\":{\"a\":[1]},\"id\""),
                ORDER.replace("10.50", "\"10.50\"").replace(":2}", ":\"2\"}"));
        app.send(
                app.record(null, ORDER.getBytes(StandardCharsets.UTF_16)),
                app.record(null, ORDER, "__TypeId__", "java.lang.ProcessBuilder"));

        assertThat(read(new ParameterizedTypeReference<Order>() {})).hasSize(8).containsOnly(EXPECTED);
    }

    record Wallet(Map<String, @Valid Card> cards) {}

    record Card(@Positive int limit) {}

    static class Wallets {
        @ConsumerListener(topics = "${topic}")
        void on(@Valid Wallet wallet) {}
    }

    @Test
    void theKeysOfAMapAreNotShown(CapturedOutput log) {
        app.send("{\"cards\":{\"s3cret\":{\"limit\":[]}}}", "{\"cards\":{\"s3cret\":{\"limit\":0}}}");

        app.start(Failures.class, LocalValidatorFactoryBean.class, Wallets.class);
        app.catchUp();

        assertThat(log)
                .contains("at $.cards.*.limit", "is not valid: cards[*].limit")
                .doesNotContain("s3cret");
    }

    @Test
    void whatCannotBindSaysWhereAndWhyWithoutQuotingIt(CapturedOutput log) {
        Map<String, String> cases = new LinkedHashMap<>();
        cases.put("", "is empty");
        cases.put(" \n", "only white space");
        cases.put("s3cret", "not valid JSON (line 1, column");
        cases.put("{\"id\":\"s3cret", "the JSON breaks off");
        cases.put(
                "{\"lines\":[{\"count\":1},\n{\"count\":\"s3cret\"}]}", "fit the type int at $.lines[1].count (line 2");
        cases.put("{\"lines\":[{\"count\":99999999999}]}", "out of range at $.lines[0].count");
        cases.put("{\"lines\":[{}]}", "missing or null at $.lines[0].count");
        cases.put("{\"due\":\"s3cret\"}", "by default ISO 8601 at $.due");
        cases.put("{\"id\":\"s3cret\",}", "the parser was expecting double-quote");
        cases.put("[" + ORDER + "]", "fit the type Order");
        cases.put(ORDER + "\n" + ORDER, "more follows");
        cases.put("{\"x\":" + "[".repeat(5000), "nesting depth");
        app.send(cases.keySet().toArray(String[]::new));
        app.send(app.record(null, ORDER.getBytes(StandardCharsets.ISO_8859_1)));
        cases.put("ISO-8859-1", "not valid UTF-8 at $.id");

        assertThat(read(new ParameterizedTypeReference<Order>() {})).isEmpty();

        assertThat(app.bean(Failures.class).messages())
                .zipSatisfy(
                        cases.values(),
                        (message, part) -> assertThat(message).contains(part).doesNotContain("s3cret"));
        assertThat(app.bean(Failures.class).all)
                .allSatisfy(failure ->
                        assertThat(Throwables.getStackTrace(failure.error())).doesNotContain("s3cret"));
        assertThat(log).contains("(message withheld)").doesNotContain("s3cret");
    }

    @Test
    void onlyTheDeadLetterHasTheParsersOwnWords(CapturedOutput log) {
        app.kafka.createTopic(new NewTopic(app.topic + "-dlt", 1, (short) 1));
        app.with("penstock.listeners.json.on-failure", "dead-letter").send("s3cret");
        assertThat(read(new ParameterizedTypeReference<Order>() {})).isEmpty();

        List<ConsumerRecord<?, ?>> letters = new CopyOnWriteArrayList<>();
        app.registry()
                .create(ListenerDefinition.withId("letters")
                        .topics(app.topic + "-dlt")
                        .groupId(app.group + "-letters")
                        .handler(ConsumerRecord.class, letters::add));
        app.catchUp();

        assertThat(letters.get(0)
                        .headers()
                        .lastHeader("kafka_dlt-exception-stacktrace")
                        .value())
                .asString()
                .contains("is no Order", "Unrecognized token 's3cret'");
        assertThat(log).contains("StreamReadException (message withheld)").doesNotContain("s3cret");
    }

    static class Unbuildable {
        Unbuildable(int first, int second) {}

        Unbuildable(long first, long second) {}
    }

    record Holder(Unbuildable inner) {}

    @Test
    void aClassThatJacksonCannotBuildIsNotTheRecordsFault() {
        app.send("{\"inner\":\"s3cret\"}")
                .start(Failures.class)
                .registry()
                .create(ListenerDefinition.withId("json").topics(app.topic).handler(Holder.class, holder -> {}));

        List<FailurePolicy.Failure> failures = app.bean(Failures.class).all;
        Running.eventually().until(() -> !failures.isEmpty());
        assertThat(failures.get(0).permanent()).isFalse();
        assertThat(Throwables.getStackTrace(failures.get(0).error()))
                .contains("Unbuildable", "at $.inner")
                .doesNotContain("s3cret");
    }

    enum Stage {
        PAID,
        @JsonProperty("on-its-way")
        SHIPPED
    }

    @Test
    void anEnumBindsFromItsBareNameOrFromJson() {
        app.send("PAID", "SHIPPED\n", "\"on-its-way\"", "LOST");

        assertThat(read(new ParameterizedTypeReference<Stage>() {}))
                .containsExactly(Stage.PAID, Stage.SHIPPED, Stage.SHIPPED);
        assertThat(app.bean(Failures.class).messages())
                .containsExactly("The record's value is not the text of a Stage");
    }

    @Test
    void aUuidBindsWithOrWithoutQuotes() {
        UUID id = UUID.randomUUID();
        app.send(id.toString(), "\"" + id + "\"");

        assertThat(read(new ParameterizedTypeReference<UUID>() {})).containsExactly(id, id);
    }

    record Renamed(String orderId) {}

    @Test
    void theApplicationsMapperDecides() {
        app.with("spring.jackson.property-naming-strategy", "SNAKE_CASE")
                .with("spring.jackson.deserialization.fail-on-unknown-properties", true)
                .send("{\"order_id\":\"a\"}", "{\"order_id\":\"b\",\"extra\":1}");

        assertThat(read(new ParameterizedTypeReference<Renamed>() {})).containsExactly(new Renamed("a"));
        assertThat(app.bean(Failures.class).messages())
                .singleElement()
                .asString()
                .contains("unknown field at $.extra");
    }

    @JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "type")
    @JsonSubTypes({
        @JsonSubTypes.Type(value = Paid.class, name = "paid"),
        @JsonSubTypes.Type(value = Lost.class, name = "lost")
    })
    sealed interface Event {}

    record Paid(int cents) implements Event {}

    record Lost(String where) implements Event {}

    record Envelope<T>(T body) {}

    @Test
    void genericAndPolymorphicTypesBind() {
        app.send(
                "[{\"body\":{\"type\":\"paid\",\"cents\":5}},{\"body\":{\"where\":\"sea\",\"type\":\"lost\"}}]",
                "[{\"body\":{\"type\":\"stolen\"}}]");

        assertThat(read(new ParameterizedTypeReference<Envelope<Event>[]>() {}))
                .singleElement()
                .isEqualTo(new Envelope<?>[] {new Envelope<>(new Paid(5)), new Envelope<>(new Lost("sea"))});
        assertThat(app.bean(Failures.class).messages())
                .singleElement()
                .asString()
                .contains("type id is unknown at $[0].body");
    }
}
