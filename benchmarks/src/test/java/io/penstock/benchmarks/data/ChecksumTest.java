package io.penstock.benchmarks.data;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.json.JsonMapper;

class ChecksumTest {

    private static final Dataset TEXT = Dataset.of(1_600, 120, "none");

    @Test
    void theRecordsOfATailAddUpToItsChecksumInEveryForm() {
        List<byte[]> tail = values(TEXT).subList(800, 1_600);
        long expected = Checksum.expected(TEXT, 800, 1_600);

        assertThat(Checksum.count(expected)).isEqualTo(800);
        assertThat(tail.stream().mapToLong(Checksum::of).sum()).isEqualTo(expected);
        assertThat(tail.stream()
                        .mapToLong(value -> Checksum.of(new String(value, US_ASCII)))
                        .sum())
                .isEqualTo(expected);
    }

    @Test
    void jsonRecordsAddUpAndHaveTheStatedSize() {
        Dataset json = Dataset.of(1_600, 400, "none", Dataset.Trait.JSON);
        List<byte[]> values = values(json);

        assertThat(values.stream()
                        .mapToLong(value -> Checksum.of(JsonMapper.shared().readValue(value, Order.class)))
                        .sum())
                .isEqualTo(Checksum.expected(json, 0, 1_600));
        assertThat(values.stream().mapToInt(value -> value.length).average().orElseThrow())
                .isBetween(390.0, 410.0);
    }

    @Test
    void repeatsDoNotMakeUpForLossesAndACutValueShows() {
        List<byte[]> values = values(TEXT);
        for (int i = 1; i < values.size() - 1; i++) {
            long middle = Checksum.of(values.get(i));
            assertThat(2 * middle).isNotEqualTo(Checksum.of(values.get(i - 1)) + Checksum.of(values.get(i + 1)));
            assertThat(Checksum.of(Arrays.copyOf(values.get(i), 119))).isNotEqualTo(middle);
        }
    }

    private static List<byte[]> values(Dataset data) {
        RecordSource source = new RecordSource(data, "topic");
        return IntStream.range(0, data.records())
                .mapToObj(number -> source.record(number).value())
                .toList();
    }
}
