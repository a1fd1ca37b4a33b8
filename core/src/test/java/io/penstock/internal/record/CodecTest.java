package io.penstock.internal.record;

import static io.penstock.internal.record.Batches.batch;
import static io.penstock.internal.record.Batches.decode;
import static io.penstock.internal.record.Batches.feed;
import static io.penstock.internal.record.Batches.withPayload;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.luben.zstd.Zstd;
import io.penstock.internal.record.Batches.Row;
import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.internal.support.JvmMemory;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import net.jpountz.lz4.LZ4FrameOutputStream;
import net.jpountz.lz4.LZ4FrameOutputStream.FLG;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.xerial.snappy.Snappy;
import org.xerial.snappy.SnappyOutputStream;

/** The framings that producers in other languages write, and the cost of large batches. */
class CodecTest {

    private static final int MIB = 1 << 20;

    private final List<Row> rows = List.of(Row.text(0, "abc".repeat(100_000)), noise(1), Row.text(2, "end"));
    private final byte[] plain = batch("none", rows);
    private final byte[] records = Batches.payload(plain);

    @Test
    void readsOneRawSnappyBlock() throws IOException {
        assertThat(decode(withPayload(plain, "snappy", Snappy.compress(records)))
                        .rows())
                .isEqualTo(rows);
    }

    @Test
    void readsSnappyFramesWithLittleEndianVersions() throws IOException {
        ByteArrayOutputStream framed = new ByteArrayOutputStream();
        try (OutputStream out = new SnappyOutputStream(framed)) {
            out.write(records);
        }
        byte[] payload = ByteBuffer.wrap(framed.toByteArray())
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(8, 1)
                .putInt(12, 1)
                .array();
        assertThat(decode(withPayload(plain, "snappy", payload)).rows()).isEqualTo(rows);
    }

    @ParameterizedTest
    @EnumSource
    void readsLz4FramesWithASizeAndChecksums(LZ4FrameOutputStream.BLOCKSIZE blockSize) throws IOException {
        ByteArrayOutputStream frame = new ByteArrayOutputStream();
        try (OutputStream out = new LZ4FrameOutputStream(
                frame,
                blockSize,
                records.length,
                FLG.Bits.BLOCK_INDEPENDENCE,
                FLG.Bits.BLOCK_CHECKSUM,
                FLG.Bits.CONTENT_SIZE,
                FLG.Bits.CONTENT_CHECKSUM)) {
            out.write(records);
        }
        assertThat(decode(withPayload(plain, "lz4", frame.toByteArray())).rows())
                .isEqualTo(rows);
    }

    @Test
    void readsSeveralZstdFramesThatStateTheirSize() {
        byte[] frames = Batches.join(
                Zstd.compress(Arrays.copyOf(records, 999)),
                Zstd.compress(Arrays.copyOfRange(records, 999, records.length)));
        assertThat(decode(withPayload(plain, "zstd", frames)).rows()).isEqualTo(rows);
    }

    @ParameterizedTest
    @ValueSource(strings = {"gzip", "snappy", "lz4", "zstd"})
    void aHighlyCompressedBatchCostsOneArrayOfItsSize(String codec) {
        Row large = new Row(0, 0, null, ByteBuffer.allocate(24 * MIB), List.of());
        PartitionFeed feed = feed(batch(codec, List.of(large)), 0);
        RecordBlock block = new RecordBlock();
        try (BatchDecoder decoder = new BatchDecoder()) {
            assertThat(Batches.allocatedBy(() -> decoder.read(feed, block))).isBetween(24L * MIB, 32L * MIB);
        }
        assertThat(block.valueLength(0)).isEqualTo(24 * MIB);
    }

    @ParameterizedTest
    @ValueSource(strings = {"gzip", "snappy", "lz4", "zstd"})
    void refusesABatchAboveTheLimitWithoutMakingRoomForIt(String codec) {
        byte[] payload =
                Batches.payload(batch(codec, List.of(new Row(0, 0, null, ByteBuffer.allocate(17 * MIB), List.of()))));
        Decompressor decompressor = new Decompressor();
        BatchLimit limit = new BatchLimit(16 * MIB, JvmMemory.LIMITS);
        long allocated = Batches.allocatedBy(() -> assertThatThrownBy(() -> decompressor.inflate(
                        Batches.CODECS.indexOf(codec),
                        ByteBuffer.wrap(payload),
                        0,
                        payload.length,
                        new RecordBlock(),
                        limit))
                .hasMessageContaining("more than the limit of 16 MiB"));
        decompressor.close();
        assertThat(allocated).isLessThan(10L * MIB);
    }

    @ParameterizedTest
    @ValueSource(strings = {"gzip", "snappy", "lz4", "zstd"})
    void aBatchAboveAQuarterOfTheHeapIsRefusedWithTheHeapThatItNeeds(String codec) {
        byte[] payload = Batches.payload(batch(
                codec, List.of(new Row(0, 0, null, ByteBuffer.allocate(7 * MIB - 99), List.of()))));
        BatchLimit limit = new BatchLimit(BatchDecoder.MAX_INFLATED_BYTES, new JvmMemory(16 * MIB, MIB));
        Decompressor decompressor = new Decompressor();
        assertThatThrownBy(() -> decompressor.inflate(
                        Batches.CODECS.indexOf(codec),
                        ByteBuffer.wrap(payload),
                        0,
                        payload.length,
                        new RecordBlock(),
                        limit))
                .hasMessageContainingAll("takes 7 MiB", "limit of 4 MiB", "needs -Xmx32m");
        decompressor.close();
    }

    @Test
    void theLimitIsTheDocumentedOne() {
        byte[][] frames = new byte[257][];
        Arrays.fill(frames, Zstd.compress(new byte[MIB]));
        assertThat(decode(withPayload(plain, "zstd", Batches.join(frames))).failure())
                .hasMessageContaining("limit of 256 MiB");
    }

    /** It does not compress, so LZ4 stores it raw. */
    private static Row noise(long offset) {
        byte[] value = new byte[200_000];
        new Random(1).nextBytes(value);
        return new Row(offset, 0, null, ByteBuffer.wrap(value), List.of());
    }
}
