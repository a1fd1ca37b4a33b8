package io.penstock.internal.dispatch.progress;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CommitMetadataTest {

    private static final Uuid TOPIC = new Uuid(0x0011223344556677L, 0x8899AABBCCDDEEFFL);
    private static final long[] HOLES = {1000, 1003, 1040};

    private static final Marks PARKED = new Marks(
            400,
            1050,
            7,
            HOLES,
            List.of(new Marks.ParkedKey(0x12345678_9ABCDEF0L, 400), new Marks.ParkedKey(-2, 700)),
            61,
            List.of(new Marks.Retry(400, 9, 1_800_000_000_000L), new Marks.Retry(1003, 1, 0)),
            List.of(420L));

    private static String sample() throws IOException {
        return sample(1);
    }

    /** The samples must never be changed: groups hold texts like them. */
    private static String sample(int version) throws IOException {
        try (InputStream in = CommitMetadataTest.class.getResourceAsStream("commit-metadata-v" + version + ".txt")) {
            return new String(in.readAllBytes(), UTF_8).strip();
        }
    }

    @Test
    void readsVersionOne() throws IOException {
        Marks marks = CommitMetadata.decode(sample(), TOPIC, 1000);

        assertThat(marks.holes()).containsExactly(HOLES);
        assertThat(marks.end()).isEqualTo(1050);
        assertThat(marks.epoch()).isEqualTo(7);
    }

    @Test
    void writesVersionOne() throws IOException {
        assertThat(CommitMetadata.encode(new Marks(1000, 1050, 7, HOLES), TOPIC, 4096))
                .isEqualTo(sample());
    }

    @Test
    void readsAndWritesVersionTwo() throws IOException {
        assertThat(CommitMetadata.decode(sample(2), TOPIC, 400))
                .usingRecursiveComparison()
                .isEqualTo(PARKED);
        assertThat(CommitMetadata.encode(PARKED, TOPIC, 4096)).isEqualTo(sample(2));
    }

    @ParameterizedTest
    @CsvSource({"'', dd253fd7b8261409", "a, 254555f4623be56d", "customer-12345, c2a8676a6a486417"})
    void theHashThatNamesAParkedKeyNeverChanges(String key, String hash) {
        byte[] bytes = key.getBytes(UTF_8);

        assertThat(Long.toHexString(KeyHash.of(bytes, 0, bytes.length))).isEqualTo(hash);
    }

    @Test
    void marksThatDoNotFitNeverCallAnUnfinishedRecordFinished() {
        for (int chars = 0; chars < 220; chars++) {
            String text = CommitMetadata.encode(PARKED, TOPIC, chars);
            Marks stored = CommitMetadata.decode(text, TOPIC, 400);

            assertThat(text.length()).isLessThanOrEqualTo(chars);
            for (long offset = 400; stored != null && offset < 1060; offset++) {
                for (long key : new long[] {0x12345678_9ABCDEF0L, -2, 5}) {
                    boolean mayBeItsOwn = key == 5 || Arrays.binarySearch(HOLES, offset) < 0;
                    assertThat(mayBeItsOwn && stored.isFinished(offset, key) && !PARKED.isFinished(offset, key))
                            .as("offset %d of key %d in %d characters", offset, key, chars)
                            .isFalse();
                }
            }
        }
    }

    @Test
    void ignoresMarksForAnotherTopicOrOffset() throws IOException {
        assertThat(CommitMetadata.decode(sample(), new Uuid(1, 2), 1000)).isNull();
        assertThat(CommitMetadata.decode(sample(), TOPIC, 999)).isNull();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"", "bgAB", "{\"note\":1}", "~penstock1:", "~penstock1:!", "~penstock2:AAAA", "~penstock3:AAAA"})
    void ignoresForeignText(String text) {
        assertThat(CommitMetadata.decode(text, TOPIC, 1000)).isNull();
    }

    @ParameterizedTest
    @CsvSource({"1, 1000", "2, 400"})
    void ignoresCutOrChangedText(int version, long base) throws IOException {
        String text = sample(version);
        for (int i = 0; i < text.length() - 1; i++) {
            char other = text.charAt(i) == 'A' ? 'B' : 'A';
            assertThat(CommitMetadata.decode(text.substring(0, i), TOPIC, base)).isNull();
            assertThat(CommitMetadata.decode(text.substring(0, i) + other + text.substring(i + 1), TOPIC, base))
                    .isNull();
        }
    }

    @Property(tries = 200, seed = "2")
    void readsWhatItWrites(@ForAll long seed) {
        Random random = new Random(seed);
        long base = random.nextLong(1L << 61);
        long span = 2 + random.nextLong(1L << random.nextInt(1, 60));
        long[] holes = random.longs(random.nextInt(200), base, base + span - 1)
                .sorted()
                .distinct()
                .toArray();

        Marks marks = CommitMetadata.decode(
                CommitMetadata.encode(new Marks(base, base + span, 3, holes), TOPIC, 4096), TOPIC, base);

        assertThat(marks.holes()).isEqualTo(holes);
        assertThat(marks.end()).isEqualTo(base + span);
    }
}
