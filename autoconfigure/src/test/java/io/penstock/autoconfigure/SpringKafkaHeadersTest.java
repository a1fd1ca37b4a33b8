package io.penstock.autoconfigure;

import static io.penstock.autoconfigure.Running.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.annotation.Binary;
import io.penstock.annotation.ConsumerListener;
import java.net.URI;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.kafka.autoconfigure.KafkaAutoConfiguration;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.support.JsonKafkaHeaderMapper;
import org.springframework.kafka.support.KafkaHeaders;
import org.springframework.messaging.MessageHeaders;
import org.springframework.messaging.handler.annotation.Header;
import org.springframework.util.MimeTypeUtils;

/** A method that moves with its spring-messaging annotations gets the arguments that it got before. */
@SuppressWarnings("JavaUtilDate")
class SpringKafkaHeadersTest {

    private static final Date WHEN = new Date(1_767_323_045_678L);

    private final Running app = new Running();

    @AfterEach
    void stop() {
        app.close();
    }

    private ProducerRecord<byte[], byte[]> mapped(boolean encodeStrings, Map<String, Object> headers, Object... raw) {
        ProducerRecord<byte[], byte[]> record = app.record("key", "value", raw);
        JsonKafkaHeaderMapper mapper = new JsonKafkaHeaderMapper();
        mapper.setEncodeStrings(encodeStrings);
        mapper.fromHeaders(new MessageHeaders(headers), record.headers());
        return record;
    }

    @ImportAutoConfiguration(KafkaAutoConfiguration.class)
    static class Both {
        final List<Object> byPenstock = new CopyOnWriteArrayList<>();
        final List<Object> bySpringKafka = new CopyOnWriteArrayList<>();

        @KafkaListener(topics = "${topic}", groupId = "${topic}-old")
        @ConsumerListener(topics = "${topic}", groupId = "${topic}-new")
        void on(
                @Header(KafkaHeaders.GROUP_ID) String group,
                @Header(KafkaHeaders.RECEIVED_TIMESTAMP) Instant received,
                @Header("name") String name,
                @Header("${header}") String byPlaceholder,
                @Header("#{'na' + 'me'}") Optional<String> byExpression,
                @Header("contentType") String contentType,
                @Header("when") Date date,
                @Header("when") String dateAsText,
                @Header("when") long dateAsMillis,
                @Header("count") int count,
                @Header("count") String countAsText,
                @Header("digits") long digits,
                @Header("uuid") UUID id,
                @Header("link") String link,
                @Header("tags") List<String> tags,
                @Header("tags") String tagsAsText,
                @Header("binary") int binary,
                @Header("binary") byte[] bytes,
                @Header("plain") String plain,
                @Header("traceparent") String trace,
                @Header(name = "empty", defaultValue = "none") String empty,
                @Header(name = "absent", defaultValue = "#{1+1}") String sum,
                @Header(name = "absent", defaultValue = "#{1+1}") long sumAsNumber,
                @Header(name = "absent", defaultValue = "${header}") String placeholder,
                @Header(name = "absent", defaultValue = "#{null}") String nothing,
                @Header(name = "absent", defaultValue = "7") int seven,
                @Header(name = "absent", required = false) boolean flag,
                String value) {
            (group.endsWith("-new") ? byPenstock : bySpringKafka)
                    .add(Arrays.asList(
                            name,
                            date,
                            sum,
                            received,
                            byPlaceholder,
                            byExpression,
                            contentType,
                            dateAsText,
                            dateAsMillis,
                            count,
                            countAsText,
                            digits,
                            id,
                            link,
                            tags,
                            tagsAsText,
                            binary,
                            Arrays.toString(bytes),
                            plain,
                            trace,
                            empty,
                            sumAsNumber,
                            placeholder,
                            nothing,
                            seven,
                            flag,
                            value));
        }
    }

    @Test
    void bothLibrariesGiveOneMethodTheSameArguments() {
        Map<String, Object> headers = Map.of(
                "name",
                "Ada \"é\"\n",
                "contentType",
                MimeTypeUtils.APPLICATION_JSON,
                "when",
                WHEN,
                "count",
                1234,
                "digits",
                "12345678",
                "uuid",
                UUID.randomUUID(),
                "link",
                URI.create("urn:a"),
                "tags",
                new ArrayList<>(List.of("a", "b")),
                "empty",
                "");
        Object[] raw = {"binary", new byte[] {0, 0, 1, 2}, "plain", "\"quoted\"", "traceparent", "00-ab"};
        Both both = app.with("header", "name")
                .with("spring.kafka.consumer.auto-offset-reset", "earliest")
                .send(mapped(false, headers, raw), mapped(true, headers, raw))
                .start(Both.class)
                .bean(Both.class);

        eventually().until(() -> both.byPenstock.size() == 2 && both.bySpringKafka.size() == 2);
        assertThat(both.byPenstock).isEqualTo(both.bySpringKafka);
        assertThat(((List<?>) both.byPenstock.get(1)).subList(0, 3)).isEqualTo(List.of("Ada \"é\"\n", WHEN, "2"));
    }

    record Tenant(String displayName) {}

    static class Ours {
        final List<Object> seen = new CopyOnWriteArrayList<>();

        @ConsumerListener(topics = "${topic}")
        void on(
                @io.penstock.annotation.Header String name,
                @io.penstock.annotation.Header Instant when,
                @io.penstock.annotation.Header @Binary int count,
                @io.penstock.annotation.Header Tenant tenant) {
            seen.add(List.of(name, when, count, tenant));
        }
    }

    @Test
    void whatARecordListsAsJsonIsReadSoForOurAnnotationToo() {
        Map<String, Object> good = Map.of("name", "Ada", "when", WHEN, "count", 1234, "tenant", new Tenant("A"));
        Map<String, Object> fraction = new HashMap<>(good);
        fraction.put("count", 1.5);
        Map<String, Object> passedOn = new HashMap<>();
        new JsonKafkaHeaderMapper().toHeaders(mapped(true, good).headers(), passedOn);
        ProducerRecord<byte[], byte[]> stale = mapped(true, good);
        stale.headers().add("when", Running.bytes("s3cret"));
        app.with("spring.jackson.property-naming-strategy", "SNAKE_CASE")
                .send(mapped(true, good), mapped(true, passedOn), mapped(true, fraction), stale)
                .start(Ours.class, Failures.class)
                .catchUp();

        assertThat(app.bean(Ours.class).seen)
                .hasSize(2)
                .containsOnly(List.of("Ada", WHEN.toInstant(), 1234, new Tenant("A")));
        assertThat(app.bean(Failures.class).messages())
                .zipSatisfy(
                        List.of("'count' is not the text of", "'when' is listed in spring_json_header_types"),
                        (message, part) -> assertThat(message).contains(part).doesNotContain("s3cret"));
    }

    static class Numbered {
        final List<Object> seen = new CopyOnWriteArrayList<>();
        private final AtomicInteger last = new AtomicInteger();

        @ConsumerListener(topics = "${topic}")
        void on(
                List<String> values,
                @Header(KafkaHeaders.RECEIVED_KEY) List<String> keys,
                @Header(name = "hops", defaultValue = "#{__listener.next()}") List<Integer> hops) {
            assertThat(keys).containsOnlyNulls();
            seen.addAll(hops);
        }

        public int next() {
            return last.incrementAndGet();
        }
    }

    @Test
    void aDefaultIsEvaluatedForEachRecordAndTextIsNeverTakenForABinaryNumber() {
        app.send(
                        app.record(null, "a", "hops", "7"),
                        app.record(null, "b", "hops", "1234"),
                        app.record(null, "c"),
                        app.record(null, "d"))
                .start(Numbered.class, Failures.class)
                .catchUp();

        assertThat(app.bean(Numbered.class).seen).containsExactly(1, 2);
        assertThat(app.bean(Failures.class).messages())
                .hasSize(2)
                .allMatch(message -> message.contains("import io.penstock.annotation.Header"));
    }
}
