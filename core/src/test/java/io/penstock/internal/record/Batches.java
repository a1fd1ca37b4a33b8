package io.penstock.internal.record;

import io.penstock.internal.subscription.BatchLayout;
import io.penstock.internal.subscription.FetchedBatches;
import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.internal.subscription.Position;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.message.FetchResponseData.AbortedTransaction;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.ControlRecordType;
import org.apache.kafka.common.record.internal.EndTransactionMarker;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.MemoryRecordsBuilder;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.utils.Utils;

/** Writes and reads batches with Kafka's own classes, and passes them through the decoder. */
public final class Batches {

    public static final TopicPartition PARTITION = new TopicPartition("orders", 3);
    static final List<String> CODECS = List.of("none", "gzip", "snappy", "lz4", "zstd");

    /** A record in a form that compares by content. */
    record Row(long offset, long timestamp, ByteBuffer key, ByteBuffer value, List<Header> headers) {

        static Row text(long offset, String value) {
            return new Row(offset, 1_000 + offset, bytes("key"), bytes(value), List.of());
        }

        static Row of(RecordBlock block, int i) {
            return new Row(
                    block.offset(i),
                    block.timestamp(i),
                    wrap(block.key(i)),
                    wrap(block.value(i)),
                    List.of(block.headers(i).toArray()));
        }

        Row withoutOffset() {
            return new Row(0, timestamp, key, value, headers);
        }
    }

    /** The records that came out, and the failure that ended them, if any. */
    record Outcome(List<Row> rows, Position next, BadBatchException failure) {

        List<Long> offsets() {
            return rows.stream().map(Row::offset).toList();
        }
    }

    private static final FetchedBatches.Storage HEAP = new FetchedBatches.Storage() {
        @Override
        public void release(int bytes) {}

        @Override
        public boolean isMostlyWasted(long now) {
            return false;
        }
    };

    private Batches() {}

    static ByteBuffer bytes(String text) {
        return wrap(text.getBytes(StandardCharsets.UTF_8));
    }

    static ByteBuffer wrap(byte[] bytes) {
        return bytes == null ? null : ByteBuffer.wrap(bytes);
    }

    static List<Row> rows(long... offsets) {
        return LongStream.of(offsets)
                .mapToObj(offset -> Row.text(offset, "value " + offset))
                .toList();
    }

    static byte[] batch(String codec, List<Row> rows) {
        return write(RecordBatch.MAGIC_VALUE_V2, codec, RecordBatch.NO_PRODUCER_ID, rows);
    }

    public static byte[] plain(long... offsets) {
        return batch("none", rows(offsets));
    }

    static byte[] transactional(long producerId, long... offsets) {
        return write(RecordBatch.MAGIC_VALUE_V2, "none", producerId, rows(offsets));
    }

    static byte[] marker(long producerId, long offset, ControlRecordType type) {
        return Utils.toArray(MemoryRecords.withEndTransactionMarker(
                        offset, 0, 0, producerId, (short) 0, new EndTransactionMarker(type, 0))
                .buffer());
    }

    static byte[] write(byte magic, String codec, long producerId, List<Row> rows) {
        MemoryRecordsBuilder builder = MemoryRecords.builder(
                ByteBuffer.allocate(512),
                magic,
                Compression.of(codec).build(),
                TimestampType.CREATE_TIME,
                rows.get(0).offset(),
                -1,
                producerId,
                (short) 0,
                0,
                producerId >= 0,
                0);
        for (Row row : rows) {
            builder.appendWithOffset(
                    row.offset(),
                    row.timestamp(),
                    row.key(),
                    row.value(),
                    row.headers().toArray(Header[]::new));
        }
        return Utils.toArray(builder.build().buffer());
    }

    /** A changed copy whose length and checksum are right again. */
    static byte[] edit(byte[] batch, java.util.function.Consumer<ByteBuffer> change) {
        ByteBuffer copy = ByteBuffer.wrap(batch.clone());
        change.accept(copy);
        CRC32C crc = new CRC32C();
        crc.update(copy.array(), BatchLayout.ATTRIBUTES_OFFSET, batch.length - BatchLayout.ATTRIBUTES_OFFSET);
        copy.putInt(BatchLayout.CRC_OFFSET, (int) crc.getValue());
        return copy.putInt(BatchLayout.LENGTH_OFFSET, batch.length - BatchLayout.LOG_OVERHEAD)
                .array();
    }

    static byte[] payload(byte[] batch) {
        return Arrays.copyOfRange(batch, BatchLayout.HEADER_SIZE, batch.length);
    }

    static byte[] withPayload(byte[] batch, String codec, byte[] payload) {
        return edit(
                join(Arrays.copyOf(batch, BatchLayout.HEADER_SIZE), payload),
                bytes -> bytes.putShort(BatchLayout.ATTRIBUTES_OFFSET, (short) CODECS.indexOf(codec)));
    }

    public static byte[] join(byte[]... parts) {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        Stream.of(parts).forEach(all::writeBytes);
        return all.toByteArray();
    }

    static List<Row> readWithKafka(byte[] log) {
        List<Row> rows = new ArrayList<>();
        for (RecordBatch batch :
                MemoryRecords.readableRecords(ByteBuffer.wrap(log)).batches()) {
            if (!batch.isControlBatch()) {
                batch.forEach(record -> rows.add(new Row(
                        record.offset(), record.timestamp(), record.key(), record.value(), List.of(record.headers()))));
            }
        }
        return rows;
    }

    static PartitionFeed feed(byte[] log, long from, AbortedTransaction... aborted) {
        return feed(PARTITION, PartitionFeed.Origin.SEEK, log, from, aborted);
    }

    public static PartitionFeed feed(
            TopicPartition partition,
            PartitionFeed.Origin origin,
            byte[] log,
            long from,
            AbortedTransaction... aborted) {
        Position start = new Position(from, Position.NO_EPOCH);
        PartitionFeed feed =
                new PartitionFeed(partition, Uuid.ZERO_UUID, new PartitionFeed.Start(start, origin), () -> {});
        // In the middle of a direct buffer, as the engine delivers it.
        ByteBuffer bytes = ByteBuffer.allocateDirect(log.length + 10)
                .put(5, log)
                .position(5)
                .limit(5 + log.length);
        feed.append(new FetchedBatches(bytes, start, List.of(aborted), HEAP), new Position(Long.MAX_VALUE, 0));
        return feed;
    }

    static Outcome decode(byte[]... batches) {
        return decode(feed(join(batches), 0));
    }

    static Outcome decode(PartitionFeed feed) {
        try (BatchDecoder decoder = new BatchDecoder()) {
            return decode(decoder, feed, new RecordBlock());
        }
    }

    static Outcome decode(BatchDecoder decoder, PartitionFeed feed, RecordBlock block) {
        List<Row> rows = new ArrayList<>();
        Position next = feed.start().position();
        try {
            while (decoder.read(feed, block)) {
                IntStream.range(0, block.count()).forEach(i -> rows.add(Row.of(block, i)));
                next = block.next();
            }
            return new Outcome(rows, next, null);
        } catch (BadBatchException e) {
            return new Outcome(rows, next, e);
        }
    }

    /** The heap that this thread allocates while it runs the action. */
    static long allocatedBy(Runnable action) {
        var threads = (com.sun.management.ThreadMXBean) java.lang.management.ManagementFactory.getThreadMXBean();
        long before = threads.getCurrentThreadAllocatedBytes();
        action.run();
        return threads.getCurrentThreadAllocatedBytes() - before;
    }
}
