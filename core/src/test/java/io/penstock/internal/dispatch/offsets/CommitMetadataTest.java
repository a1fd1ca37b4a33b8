package io.penstock.internal.dispatch.offsets;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CommitMetadataTest {

    private static final Uuid TOPIC = new Uuid(0x0011223344556677L, 0x8899AABBCCDDEEFFL);
    private static final long[] HOLES = {1000, 1003, 1040};

    /** The sample must never be changed: groups hold texts like it. */
    private static String sample() throws IOException {
        try (InputStream in = CommitMetadataTest.class.getResourceAsStream("commit-metadata-v1.txt")) {
            return new String(in.readAllBytes(), UTF_8).strip();
        }
    }

    @Test
    void readsVersionOne() throws IOException {
        Marks marks = CommitMetadata.decode(sample(), TOPIC, 1000);

        assertThat(marks.holes).containsExactly(HOLES);
        assertThat(marks.end).isEqualTo(1050);
        assertThat(marks.epoch).isEqualTo(7);
    }

    @Test
    void writesVersionOne() throws IOException {
        assertThat(CommitMetadata.encode(new Marks(1000, 1050, 7, HOLES), TOPIC, 4096))
                .isEqualTo(sample());
    }

    @Test
    void ignoresMarksForAnotherTopicOrOffset() throws IOException {
        assertThat(CommitMetadata.decode(sample(), new Uuid(1, 2), 1000)).isNull();
        assertThat(CommitMetadata.decode(sample(), TOPIC, 999)).isNull();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "bgAB", "{\"note\":1}", "~penstock1:", "~penstock1:!", "~penstock2:AAAA"})
    void ignoresForeignText(String text) {
        assertThat(CommitMetadata.decode(text, TOPIC, 1000)).isNull();
    }

    @Test
    void ignoresCutOrChangedText() throws IOException {
        String text = sample();
        for (int i = 0; i < text.length() - 1; i++) {
            char other = text.charAt(i) == 'A' ? 'B' : 'A';
            assertThat(CommitMetadata.decode(text.substring(0, i), TOPIC, 1000)).isNull();
            assertThat(CommitMetadata.decode(text.substring(0, i) + other + text.substring(i + 1), TOPIC, 1000))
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

        assertThat(marks.holes).isEqualTo(holes);
        assertThat(marks.end).isEqualTo(base + span);
    }
}
