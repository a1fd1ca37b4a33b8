package io.penstock.internal.record;

import static io.penstock.internal.record.Batches.batch;
import static io.penstock.internal.record.Batches.decode;
import static io.penstock.internal.record.Batches.edit;
import static io.penstock.internal.record.Batches.feed;
import static io.penstock.internal.record.Batches.join;
import static io.penstock.internal.record.Batches.marker;
import static io.penstock.internal.record.Batches.plain;
import static io.penstock.internal.record.Batches.rows;
import static io.penstock.internal.record.Batches.transactional;
import static org.apache.kafka.common.record.internal.ControlRecordType.ABORT;
import static org.apache.kafka.common.record.internal.ControlRecordType.COMMIT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.internal.record.Batches.Outcome;
import io.penstock.internal.record.Batches.Row;
import io.penstock.internal.subscription.BatchLayout;
import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.internal.subscription.Position;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.message.FetchResponseData.AbortedTransaction;
import org.apache.kafka.common.record.TimestampType;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BatchDecoderTest {

    private final BatchDecoder decoder = new BatchDecoder();
    private final RecordBlock block = new RecordBlock();

    @AfterEach
    void close() {
        decoder.close();
    }

    @Test
    void skipsRecordsBelowThePositionAndNeverMovesBack() {
        assertThat(decode(feed(join(plain(0, 1), plain(2, 3, 4)), 3)).offsets()).containsExactly(3L, 4L);
        assertThat(decode(feed(plain(0, 1), 7)))
                .isEqualTo(new Outcome(List.of(), new Position(7, Position.NO_EPOCH), null));
    }

    @Test
    void goesPastWhatCompactionRemoved() {
        byte[] thinned = edit(plain(2, 5), bytes -> bytes.putInt(BatchLayout.LAST_OFFSET_DELTA_OFFSET, 7));
        assertThat(decode(thinned)).isEqualTo(new Outcome(rows(2, 5), new Position(10, 0), null));
        assertThat(decode(emptied(batch("zstd", rows(4, 5, 6)))))
                .isEqualTo(new Outcome(List.of(), new Position(7, 0), null));
    }

    @Test
    void neverDeliversMarkersButGoesPastThem() {
        Outcome outcome = decode(
                transactional(1, 0),
                marker(1, 1, ABORT),
                transactional(1, 2),
                marker(1, 3, COMMIT),
                emptied(marker(2, 4, ABORT)));
        assertThat(outcome).isEqualTo(new Outcome(rows(0, 2), new Position(5, 0), null));
    }

    @Test
    void skipsExactlyTheAbortedTransactions() {
        byte[] log = join(
                transactional(1, 0),
                marker(1, 1, COMMIT),
                transactional(1, 2, 3),
                transactional(2, 4),
                plain(5),
                marker(3, 6, ABORT),
                transactional(1, 7),
                marker(1, 8, ABORT),
                transactional(1, 9),
                marker(2, 10, ABORT),
                transactional(2, 11),
                marker(1, 12, COMMIT),
                transactional(1, 13),
                emptied(marker(1, 14, ABORT)));
        // A new epoch for every batch ends each block early, so the state must last from one read to the next.
        for (int at = 0;
                at < log.length;
                at += BatchLayout.LOG_OVERHEAD + ByteBuffer.wrap(log).getInt(at + BatchLayout.LENGTH_OFFSET)) {
            ByteBuffer.wrap(log).putInt(at + BatchLayout.EPOCH_OFFSET, at);
        }
        Outcome outcome = decode(feed(log, 0, aborted(1, 13), aborted(2, 4), aborted(1, 2)));
        assertThat(outcome.offsets()).containsExactly(0L, 5L, 9L, 11L);
        assertThat(outcome.next().offset()).isEqualTo(15);
    }

    @Test
    void aBlockEndsWhereTheEpochOrTheTimestampTypeChanges() {
        byte[] newEpoch = edit(plain(2), bytes -> bytes.putInt(BatchLayout.EPOCH_OFFSET, 4));
        byte[] appendTime = edit(
                plain(3, 4),
                bytes -> bytes.putInt(BatchLayout.EPOCH_OFFSET, 4)
                        .putShort(BatchLayout.ATTRIBUTES_OFFSET, (short) BatchLayout.LOG_APPEND_TIME_FLAG)
                        .putLong(BatchLayout.MAX_TIMESTAMP_OFFSET, 77));
        PartitionFeed feed = feed(join(plain(0), batch("lz4", rows(1)), newEpoch, appendTime), 0);
        List<List<String>> blocks = new ArrayList<>();
        while (decoder.read(feed, block)) {
            blocks.add(IntStream.range(0, block.count())
                    .mapToObj(i -> block.toRecord(i, "k", "v", block.headers(i)))
                    .map(record -> record.leaderEpoch().orElseThrow() + " " + record.timestampType() + " "
                            + record.timestamp())
                    .toList());
        }
        assertThat(blocks)
                .containsExactly(
                        List.of("0 CreateTime 1000", "0 CreateTime 1001"),
                        List.of("4 CreateTime 1002"),
                        List.of("4 LogAppendTime 77", "4 LogAppendTime 77"));
    }

    @Test
    void handsOutWhatPrecedesABadBatchAndThenStaysOnIt() {
        byte[] damaged = plain(2, 3);
        damaged[damaged.length - 2] ^= 1;
        PartitionFeed feed = feed(join(plain(0, 1), damaged, plain(4)), 0);
        assertThat(decoder.read(feed, block)).isTrue();
        assertThat(block.count()).isEqualTo(2);
        for (int attempt = 0; attempt < 2; attempt++) {
            assertThatThrownBy(() -> decoder.read(feed, block))
                    .isInstanceOf(BadBatchException.class)
                    .hasMessageContainingAll("orders-3", "offset 2", "CRC");
            assertThat(block.count()).isZero();
        }
        feed.refetch();
        assertThat(feed.cursor()).isEqualTo(new Position(2, 0));
    }

    @Test
    void checksumsMayBeTurnedOff() {
        byte[] batch = plain(0);
        batch[BatchLayout.CRC_OFFSET] ^= 1;
        try (BatchDecoder trusting = new BatchDecoder(false)) {
            assertThat(decode(trusting, feed(batch, 0), block).rows()).isEqualTo(rows(0));
        }
    }

    @ParameterizedTest
    @ValueSource(bytes = {0, 1})
    void namesTheOldFormats(byte magic) {
        Outcome outcome = decode(plain(0), Batches.write(magic, "none", -1, rows(1)));
        assertThat(outcome.offsets()).containsExactly(0L);
        assertThat(outcome.failure()).hasMessageContainingAll("offset 1", "message format " + magic);
    }

    @Test
    void namesWhatIsImpossible() {
        byte[] batch = plain(0, 1);
        assertThat(decode(Arrays.copyOf(batch, 9)).failure()).hasMessageContaining("inside its header");
        assertThat(decode(Arrays.copyOf(batch, batch.length - 1)).failure()).hasMessageContaining("length");
        assertThat(failureWith(BatchLayout.RECORD_COUNT_OFFSET, Integer.MAX_VALUE))
                .hasMessageContaining("claims 2147483647 records");
        assertThat(failureWith(BatchLayout.RECORD_COUNT_OFFSET, 1)).hasMessageContaining("bytes are left");
        assertThat(failureWith(BatchLayout.LAST_OFFSET_DELTA_OFFSET, 0)).hasMessageContaining("beyond its last offset");
        assertThat(failureWith(BatchLayout.ATTRIBUTES_OFFSET, 6 << 16))
                .hasMessageContaining("unknown compression codec 6");
    }

    @Test
    void aDamagedBaseOffsetDoesNotSkipTheBatchesAfterIt() {
        Outcome outcome = decode(plain(0), edit(plain(1), bytes -> bytes.putLong(0, 1_000)), plain(2));
        assertThat(outcome.next().offset()).isEqualTo(1);
        assertThat(outcome.failure()).hasMessageContaining("the batch after it starts at 2");
    }

    @Test
    void aCopyKeepsOnlyItsOwnRecord() {
        Row kept = new Row(
                1, 5, null, Batches.bytes(""), List.of(new RecordHeader("a", null), new RecordHeader("a", new byte[] {1
                })));
        decoder.read(
                feed(batch("gzip", List.of(Row.text(0, "x".repeat(20_000)), kept, Row.text(2, "y".repeat(20_000)))), 0),
                block);
        RecordBlock copy = block.copyOf(1);
        decoder.read(feed(batch("none", List.of(Row.text(0, "z".repeat(30_000)))), 0), block);

        assertThat(Row.of(copy, 0)).isEqualTo(kept);
        assertThat(copy.partition()).isEqualTo(Batches.PARTITION);
        assertThat(copy.next()).isEqualTo(new Position(2, 0));
        assertThat(copy.retainedBytes()).isLessThan(300);
    }

    @Test
    void aCopyMayStandElsewhere() {
        decoder.read(feed(plain(0, 1), 0), block);
        RecordBlock copy = block.copyAs(1, new TopicPartition("origin", 8), 42, 7, TimestampType.LOG_APPEND_TIME);
        assertThat(Row.of(copy, 0))
                .isEqualTo(new Row(42, 7, Batches.bytes("key"), Batches.bytes("value 1"), List.of()));
        assertThat(copy.toRecord(0, "k", "v", copy.headers(0)))
                .extracting("topic", "partition", "timestampType", "leaderEpoch")
                .containsExactly("origin", 8, TimestampType.LOG_APPEND_TIME, Optional.empty());
    }

    @Test
    void aBlockReusesItsArrayButNotAnOversizedOne() {
        decoder.read(feed(plain(0, 1, 2), 0), block);
        byte[] first = block.data();
        decoder.read(feed(plain(3, 4), 0), block);
        assertThat(block.data()).isSameAs(first);

        decoder.read(feed(batch("lz4", List.of(Row.text(0, "x".repeat(4_000_000)))), 0), block);
        decoder.read(feed(batch("lz4", rows(1)), 0), block);
        assertThat(Row.of(block, 0)).isEqualTo(rows(1).get(0));
        assertThat(block.retainedBytes()).isLessThan(1_000);
    }

    private static BadBatchException failureWith(int field, int value) {
        return decode(edit(plain(0, 1), bytes -> bytes.putInt(field, value))).failure();
    }

    private static byte[] emptied(byte[] batch) {
        return edit(
                Arrays.copyOf(batch, BatchLayout.HEADER_SIZE),
                bytes -> bytes.putInt(BatchLayout.RECORD_COUNT_OFFSET, 0));
    }

    private static AbortedTransaction aborted(long producerId, long firstOffset) {
        return new AbortedTransaction().setProducerId(producerId).setFirstOffset(firstOffset);
    }
}
