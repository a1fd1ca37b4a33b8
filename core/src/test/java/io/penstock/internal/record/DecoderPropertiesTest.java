package io.penstock.internal.record;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.penstock.internal.record.Batches.Outcome;
import io.penstock.internal.record.Batches.Row;
import io.penstock.internal.subscription.BatchLayout;
import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.internal.subscription.Position;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.lifecycle.AfterProperty;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;

/** One decoder and one block serve all tries of a property, so that what a try leaves behind would show in the next. */
class DecoderPropertiesTest {

    private static final int[] EXTREMES = {
        0, -1, 1, 0x7f, 0x80, Integer.MAX_VALUE, Integer.MIN_VALUE, 0xffffff7f, 0x0fffffff
    };
    private static final long ALLOCATION_LIMIT = 16L << 20;

    private final BatchDecoder decoder = new BatchDecoder();
    private final RecordBlock block = new RecordBlock();

    @AfterProperty
    void close() {
        decoder.close();
    }

    @Provide
    Arbitrary<Long> seeds() {
        return Arbitraries.randomValue(Random::nextLong);
    }

    @Property(tries = 400, seed = "1", shrinking = ShrinkingMode.OFF)
    void whatKafkaWritesIsReadFromAnyPosition(@ForAll("seeds") long seed) {
        Random random = new Random(seed);
        List<Row> rows = randomRows(random, 1 + random.nextInt(150), 40_000);
        long last = rows.get(rows.size() - 1).offset();
        long from =
                random.nextBoolean() ? 0 : rows.get(random.nextInt(rows.size())).offset();

        Outcome outcome = decode(inBatches(random, rows), from);

        assertThat(outcome)
                .isEqualTo(new Outcome(
                        rows.stream().filter(row -> row.offset() >= from).toList(), new Position(last + 1, 0), null));
    }

    @Property(tries = 5_000, seed = "2", shrinking = ShrinkingMode.OFF)
    void damageGivesAnErrorAfterTheRightRecords(@ForAll("seeds") long seed) {
        Random random = new Random(seed);
        List<Row> rows = randomRows(random, 1 + random.nextInt(12), 100);
        byte[] log = inBatches(random, rows);
        byte[] damaged = mutate(random, log, 0);

        Outcome outcome = decode(damaged, 0);

        // No checksum covers a base offset, so a changed one shows only where it collides with its neighbour.
        assertThat(outcome.rows().stream().map(Row::withoutOffset).toList())
                .isEqualTo(rows.stream()
                        .limit(outcome.rows().size())
                        .map(Row::withoutOffset)
                        .toList());
        assertThat(outcome.offsets()).isSorted().doesNotHaveDuplicates();
        if (outcome.failure() == null) {
            assertThat(outcome.rows()).isEqualTo(Batches.readWithKafka(damaged));
        } else {
            assertThat(outcome.failure().offset()).isEqualTo(outcome.next().offset());
        }
    }

    @Property(tries = 15_000, seed = "3", shrinking = ShrinkingMode.OFF)
    void damageUnderAValidChecksumGivesAnErrorOrWhatKafkaReads(@ForAll("seeds") long seed) {
        Random random = new Random(seed);
        String codec = Batches.CODECS.get(random.nextInt(Batches.CODECS.size()));
        byte[] valid = Batches.batch(codec, randomRows(random, 1 + random.nextInt(6), 300));
        byte[] mutated = mutate(random, valid, BatchLayout.ATTRIBUTES_OFFSET);
        byte[] batch =
                Batches.edit(Arrays.copyOf(mutated, Math.max(mutated.length, BatchLayout.HEADER_SIZE)), bytes -> {});

        Outcome outcome = decode(batch, 0);

        if (outcome.failure() != null) {
            assertThat(outcome.rows()).isEmpty();
            assertThat(outcome.failure()).hasMessageContaining("orders-3 at offset 0: ");
        } else if (catchThrowable(() -> Batches.readWithKafka(batch)) == null) {
            assertThat(outcome.rows()).isEqualTo(Batches.readWithKafka(batch));
        } else {
            // Kafka also checks parts of a frame that carry no records: a header checksum, versions, reserved bits.
            assertThat(codec).isIn("lz4", "snappy");
            assertThat(outcome.rows()).hasSameSizeAs(Batches.readWithKafka(valid));
        }
    }

    private Outcome decode(byte[] log, long from) {
        PartitionFeed feed = Batches.feed(log, from);
        AtomicReference<Outcome> outcome = new AtomicReference<>();
        assertThat(Batches.allocatedBy(() -> outcome.set(Batches.decode(decoder, feed, block))))
                .isLessThan(ALLOCATION_LIMIT);
        return outcome.get();
    }

    private static byte[] mutate(Random random, byte[] original, int from) {
        byte[] bytes = original.clone();
        for (int left = 1 + random.nextInt(2); left > 0 && bytes.length > from + Integer.BYTES; left--) {
            int at = from + random.nextInt(bytes.length - from);
            switch (random.nextInt(6)) {
                case 0 -> bytes[at] ^= (byte) (1 << random.nextInt(8));
                case 1 -> bytes[at] = (byte) random.nextInt();
                case 2 ->
                    ByteBuffer.wrap(bytes)
                            .putInt(
                                    Math.min(at, bytes.length - Integer.BYTES),
                                    EXTREMES[random.nextInt(EXTREMES.length)]);
                case 3 -> bytes = Arrays.copyOf(bytes, Math.max(1, at));
                case 4 ->
                    bytes = Batches.join(Arrays.copyOf(bytes, at), Arrays.copyOfRange(bytes, at + 1, bytes.length));
                default ->
                    bytes = Batches.join(Arrays.copyOf(bytes, at + 1), Arrays.copyOfRange(bytes, at, bytes.length));
            }
        }
        return bytes;
    }

    private static byte[] inBatches(Random random, List<Row> rows) {
        List<byte[]> batches = new ArrayList<>();
        for (int from = 0; from < rows.size(); ) {
            int to = from + 1 + random.nextInt(random.nextBoolean() ? rows.size() - from : 1);
            batches.add(
                    Batches.batch(Batches.CODECS.get(random.nextInt(Batches.CODECS.size())), rows.subList(from, to)));
            from = to;
        }
        return Batches.join(batches.toArray(byte[][]::new));
    }

    private static List<Row> randomRows(Random random, int count, int maxBytes) {
        List<Row> rows = new ArrayList<>();
        long offset = random.nextBoolean() ? -1 : 1L << 40;
        for (int i = 0; i < count; i++) {
            offset += random.nextInt(4) == 0 ? 1 + random.nextInt(20_000) : 1;
            List<Header> headers = IntStream.range(0, Math.max(0, random.nextInt(6) - 2))
                    .<Header>mapToObj(n -> new RecordHeader(
                            List.of("", "id", "größe").get(random.nextInt(3)), randomBytes(random, 20)))
                    .toList();
            long timestamp =
                    random.nextInt(8) == 0 ? random.nextLong(1L << 50) : 1_700_000_000_000L + random.nextInt(100);
            rows.add(new Row(
                    offset,
                    timestamp,
                    Batches.wrap(randomBytes(random, 80)),
                    Batches.wrap(randomBytes(random, random.nextInt(8) == 0 ? maxBytes : 100)),
                    headers));
        }
        return rows;
    }

    private static byte[] randomBytes(Random random, int max) {
        int kind = random.nextInt(8);
        if (kind == 0) {
            return null;
        }
        byte[] bytes = new byte[kind == 1 ? 0 : random.nextInt(max)];
        if (kind < 5) {
            random.nextBytes(bytes);
        } else {
            Arrays.fill(bytes, (byte) kind);
        }
        return bytes;
    }
}
