package io.penstock.autoconfigure.internal.binding;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.Period;
import java.time.YearMonth;
import java.time.ZoneId;
import java.util.Date;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Bytes;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.ResolvableType;

class PlainEncoderTest {

    @AutoClose
    private static final ConfigurableApplicationContext CONTEXT = new AnnotationConfigApplicationContext(Object.class);

    enum Stage {
        SHIPPED {
            @Override
            public String toString() {
                return "on its way";
            }
        }
    }

    record OrderId(String shop, long number) {}

    static Stream<Object> contents() {
        return Stream.of(
                "grüße \"quoted\"",
                "",
                7,
                Long.MIN_VALUE,
                1234.5e20,
                new BigDecimal("1E+3"),
                new BigInteger("9".repeat(30)),
                true,
                'x',
                UUID.fromString("00000000-0000-4000-8000-00000000002a"),
                Stage.SHIPPED,
                Instant.ofEpochMilli(1_700_000_000_123L),
                new Date(1_700_000_000_123L),
                LocalDate.of(2026, 1, 2),
                LocalDateTime.of(2026, 1, 2, 3, 4),
                LocalTime.of(3, 4),
                OffsetDateTime.parse("2026-01-02T03:04:05Z"),
                YearMonth.of(2026, 1),
                Duration.ofMillis(1500),
                Period.ofDays(3),
                URI.create("urn:order:7"),
                Locale.GERMANY,
                ZoneId.of("Europe/Paris"),
                new OrderId("north", 7),
                new byte[] {0, -1},
                ByteBuffer.wrap(new byte[] {1, 2, 3}, 1, 2),
                Bytes.wrap(new byte[] {4}));
    }

    @ParameterizedTest
    @MethodSource("contents")
    void aListenerReadsBackWhatAnotherReturned(Object content) {
        Class<?> declared = Stream.<Class<?>>of(Stage.class, ByteBuffer.class, ZoneId.class)
                .filter(type -> type.isInstance(content))
                .findFirst()
                .orElse(content.getClass());
        for (RecordPart part : List.of(RecordPart.KEY, RecordPart.VALUE)) {
            byte[] bytes = new PlainEncoder(CONTEXT, part).encode("topic", null, content);

            assertThat(new BytesReaders(CONTEXT)
                            .plain(part, ResolvableType.forClass(declared))
                            .read(bytes))
                    .as(part.name())
                    .isEqualTo(content);
        }
    }

    /** Otherwise a key would be in another partition than the same key from a producer of strings. */
    @Test
    void simpleKeysAreBareText() {
        PlainEncoder keys = new PlainEncoder(CONTEXT, RecordPart.KEY);

        assertThat(Stream.of(42L, Stage.SHIPPED, new UUID(0, 1), LocalDate.of(2026, 1, 2), new StringBuilder("a"))
                        .map(key -> new String(keys.encode("topic", null, key), UTF_8)))
                .containsExactly("42", "SHIPPED", "00000000-0000-0000-0000-000000000001", "2026-01-02", "a");
    }
}
