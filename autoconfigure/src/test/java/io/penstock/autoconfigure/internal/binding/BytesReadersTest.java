package io.penstock.autoconfigure.internal.binding;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.penstock.listener.UnbindableRecordException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.Period;
import java.time.Year;
import java.util.Date;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.core.ResolvableType;

class BytesReadersTest {

    private static final RecordPart HEADER = RecordPart.header("h");
    private static final String ID = "123e4567-e89b-12d3-a456-426614174000";
    private static final Instant TIME = Instant.parse("2026-01-02T03:04:05Z");
    private static final String ORDER = "{\"id\":\"a\"}";

    record Order(String id) {}

    /** Reads from the middle of a larger array, as from a block. */
    private static Object read(BytesReader reader, Object content) {
        byte[] bytes = content instanceof String text ? text.getBytes(UTF_8) : (byte[]) content;
        byte[] block = new byte[bytes.length + 6];
        System.arraycopy(bytes, 0, block, 3, bytes.length);
        return reader.read(block, 3, bytes.length);
    }

    private static BytesReader plain(RecordPart part, Class<?> type) {
        try (GenericApplicationContext context = new GenericApplicationContext()) {
            context.refresh();
            return new BytesReaders(context).plain(part, ResolvableType.forClass(type));
        }
    }

    private static byte[] hex(String digits) {
        return HexFormat.of().parseHex(digits);
    }

    @SuppressWarnings("unchecked")
    private static <T> byte[] byKafka(T value) {
        return Serdes.serdeFrom((Class<T>) value.getClass()).serializer().serialize("t", value);
    }

    static Stream<Arguments> texts() {
        return Stream.of(
                arguments(RecordPart.KEY, "1234", 1234),
                arguments(RecordPart.KEY, "\uFEFF \"-007\"\r\n", -7),
                arguments(RecordPart.KEY, "9007199254740993", 9007199254740993L),
                arguments(HEADER, "10.50", new BigDecimal("10.50")),
                arguments(HEADER, "1e3", 1000.0),
                arguments(HEADER, "TRUE", true),
                arguments(HEADER, "monday", DayOfWeek.MONDAY),
                arguments(HEADER, ID.toUpperCase(Locale.ROOT), UUID.fromString(ID)),
                arguments(HEADER, "2026-01-02T04:04:05+01:00", TIME),
                arguments(HEADER, "Fri, 2 Jan 2026 03:04:05 GMT", TIME),
                arguments(HEADER, TIME.toString(), Date.from(TIME)),
                arguments(HEADER, "2026-01-02", LocalDate.of(2026, 1, 2)),
                arguments(HEADER, "03:04", LocalTime.of(3, 4)),
                arguments(HEADER, "PT1M30.5S", Duration.ofMillis(90_500)),
                arguments(HEADER, "\"P1Y3D\"", Period.of(1, 0, 3)),
                arguments(HEADER, "2026", Year.of(2026)),
                arguments(RecordPart.VALUE, "é \uFFFD\0", "é \uFFFD\0"),
                arguments(RecordPart.VALUE, " 49\n", 49),
                arguments(RecordPart.VALUE, ORDER.getBytes(UTF_16LE), new Order("a")),
                arguments(RecordPart.VALUE, ORDER.getBytes(UTF_16BE), new Order("a")));
    }

    @ParameterizedTest
    @MethodSource("texts")
    void readsTextAsPeopleWriteIt(RecordPart part, Object content, Object expected) {
        assertThat(read(plain(part, expected.getClass()), content)).isEqualTo(expected);
    }

    static Stream<Arguments> mismatches() {
        String mark = "mark the type @Binary";
        return Stream.of(
                arguments(RecordPart.KEY, int.class, byKafka(7), mark),
                arguments(RecordPart.KEY, int.class, byKafka(540090417), mark),
                arguments(RecordPart.KEY, long.class, byKafka(7L), mark),
                arguments(RecordPart.KEY, long.class, byKafka(7), "take a @Binary int"),
                arguments(RecordPart.KEY, int.class, "0x10", "is not the text of"),
                arguments(RecordPart.KEY, double.class, "1d", "is not the text of"),
                arguments(RecordPart.KEY, BigInteger.class, "1".repeat(1001), "is not the text of"),
                arguments(RecordPart.KEY, UUID.class, ID.substring(0, 30), "is not the text of a UUID"),
                arguments(RecordPart.KEY, UUID.class, new byte[16], mark),
                arguments(RecordPart.KEY, String.class, byKafka(200L), "take a @Binary long"),
                arguments(
                        RecordPart.KEY,
                        long.class,
                        hex("000000000754"),
                        "five-byte prefix; to read it with the registry's client, set key-deserializer"),
                arguments(HEADER, boolean.class, hex("01"), mark),
                arguments(HEADER, LocalDate.class, "1/2/26", "ISO 8601"),
                arguments(HEADER, Date.class, "01/02/2026", "ISO 8601"),
                arguments(HEADER, Duration.class, "5000", "ISO 8601"),
                arguments(HEADER, Period.class, "3", "ISO 8601"),
                arguments(HEADER, Instant.class, "1767323045", "ISO 8601"),
                arguments(HEADER, LocalDateTime.class, "2026-01-02T04:04:05+01:00", "is not the text of"),
                arguments(RecordPart.VALUE, int.class, byKafka(49), mark),
                arguments(RecordPart.VALUE, long.class, hex("3100320033003400"), mark),
                arguments(
                        RecordPart.VALUE, String.class, "Zoë".getBytes(ISO_8859_1), "is not UTF-8 text: take a byte[]"),
                arguments(RecordPart.VALUE, Order.class, "\0\0\0\0\7" + ORDER, "five-byte prefix"),
                arguments(RecordPart.VALUE, Order.class, "\0\0\0\0{" + ORDER, "five-byte prefix"),
                arguments(RecordPart.VALUE, Order.class, hex("00000186a10261"), "five-byte prefix"),
                arguments(RecordPart.VALUE, Order.class, "\"{\\\"id\\\":\\\"a\\\"}\"", "JSON encoded twice"),
                arguments(RecordPart.VALUE, Order.class, "\"eyJpZCI6ImEifQ==\"", "Base64"),
                arguments(RecordPart.VALUE, Order.class, hex("aced00057372"), "serialized Java object"),
                arguments(RecordPart.VALUE, Order.class, hex("1f8b0800"), "gzip"),
                arguments(RecordPart.VALUE, Order.class, "<order/>", "it is XML; set value-deserializer"));
    }

    @ParameterizedTest
    @MethodSource("mismatches")
    void refusesAnotherFormAndSaysWhatToDo(RecordPart part, Class<?> type, Object content, String message) {
        assertThatThrownBy(() -> read(plain(part, type), content))
                .isInstanceOf(UnbindableRecordException.class)
                .hasMessageContaining(message);
    }

    @Test
    void readsWhateverKafkasSerializersWrite() {
        Random random = new Random(1);
        for (int i = 0; i < 1000; i++) {
            Stream.of(
                            (short) random.nextInt(),
                            random.nextInt(),
                            random.nextLong(),
                            random.nextFloat(),
                            random.nextDouble(),
                            random.nextBoolean())
                    .forEach(value -> assertThat(
                                    read(BinaryReader.of(RecordPart.KEY, value.getClass(), ""), byKafka(value)))
                            .isEqualTo(value));
        }
        assertThat(read(BinaryReader.of(RecordPart.KEY, UUID.class, ""), hex(ID.replace("-", ""))))
                .isEqualTo(UUID.fromString(ID));
        assertThat(read(BinaryReader.of(HEADER, BigInteger.class, ""), hex("ff00")))
                .isEqualTo(BigInteger.valueOf(-256));
    }

    @Test
    void aBinaryValueHasJustItsOwnLength() {
        assertThatThrownBy(() -> read(BinaryReader.of(RecordPart.KEY, Integer.class, "say so"), byKafka(7L)))
                .hasMessage(
                        "The record's key is no binary Integer, which has 4 bytes and not 8. If it is text, say so");
        assertThatThrownBy(() -> read(BinaryReader.of(HEADER, Boolean.class, "say so"), "1"))
                .hasMessageContaining("is no binary Boolean");
    }
}
