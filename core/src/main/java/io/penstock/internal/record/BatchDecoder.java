package io.penstock.internal.record;

import io.penstock.internal.subscription.BatchLayout;
import io.penstock.internal.subscription.FetchedBatches;
import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.internal.subscription.Position;
import io.penstock.internal.support.JvmMemory;
import java.nio.ByteBuffer;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.record.TimestampType;
import org.jspecify.annotations.Nullable;

/** Turns a feed's bytes into {@link RecordBlock}s. Owned by one thread at a time; it may serve any number of feeds. */
public final class BatchDecoder implements AutoCloseable {

    /** The most that one batch may inflate to, however large the heap is. */
    public static final int MAX_INFLATED_BYTES = JvmMemory.MAX_BATCH_BYTES;

    /** Small batches share a block up to this size, which still fits the processor's nearest caches. */
    private static final int BLOCK_BYTES = 32 * 1024;

    /** Length, attributes, two deltas, key length, value length and header count take a byte each at least. */
    private static final int MIN_RECORD_BYTES = 7;

    private static final int MARKER_KEY_BYTES = 4;
    private static final short ABORT_MARKER = 0;

    private final BatchHeader header = new BatchHeader();
    private final boolean checkCrcs;
    private final BatchLimit limit;

    /** Borrowed for one {@link #read}, if that meets a compressed batch. */
    private @Nullable Decompressor decompressor;

    private boolean closed;

    public BatchDecoder() {
        this(true);
    }

    public BatchDecoder(boolean checkCrcs) {
        this(checkCrcs, MAX_INFLATED_BYTES);
    }

    public BatchDecoder(boolean checkCrcs, int maxInflatedBytes) {
        this.checkCrcs = checkCrcs;
        this.limit = new BatchLimit(maxInflatedBytes, JvmMemory.LIMITS);
        Decompressors.SHARED.join();
    }

    /**
     * Refills the block with the feed's next batch, or with several small ones.
     *
     * @return false if the feed has no bytes; the block is then empty and keeps its {@link RecordBlock#next()}
     * @throws BadBatchException if the very next batch is bad, or too large for the heap. The block is then empty, and the feed stays on the batch
     */
    public boolean read(PartitionFeed feed, RecordBlock block) {
        FetchedBatches batches = feed.take();
        if (batches == null) {
            block.clear();
            return false;
        }
        int start = batches.bytes().position();
        boolean filled = false;
        try {
            block.begin(feed.partition());
            fill(batches, block);
            filled = true;
            return true;
        } finally {
            if (decompressor != null) {
                Decompressors.SHARED.giveBack(decompressor);
                decompressor = null;
            }
            // After an unexpected error, records that nobody received lie behind the buffer's position.
            boolean overshot = !filled && batches.bytes().position() != start;
            if (overshot) {
                batches.bytes().position(start);
            }
            feed.giveBack(batches);
            if (overshot) {
                feed.refetch();
            }
            if (!filled) {
                block.clear();
            }
        }
    }

    private void fill(FetchedBatches batches, RecordBlock block) {
        ByteBuffer bytes = batches.bytes();
        AbortedProducers aborted = AbortedProducers.of(batches);
        int start = bytes.position();
        long offset = batches.next().offset();
        int epoch = batches.next().epoch();
        while (bytes.hasRemaining()) {
            int count = block.count();
            int size = block.size();
            boolean first = bytes.position() == start;
            try {
                header.read(bytes);
                if (!first && !fits(block, bytes.position() - start)) {
                    break;
                }
                decode(bytes, offset, aborted, block);
            } catch (CorruptRecordException | OutOfMemoryError e) {
                if (first) {
                    throw new BadBatchException(block.partition(), offset, asRefusal(e));
                }
                block.truncate(count, size);
                break;
            }
            bytes.position(bytes.position() + header.size);
            if (header.nextOffset() > offset) {
                offset = header.nextOffset();
                epoch = header.epoch;
            }
        }
        Position next = new Position(offset, epoch);
        block.shrink();
        block.finish(next);
        batches.advanceTo(next);
    }

    /** The array that was refused is the only large thing that decoding asks for, so the JVM is none the worse. */
    private static CorruptRecordException asRefusal(Throwable error) {
        return error instanceof CorruptRecordException damage
                ? damage
                : new CorruptRecordException("the heap has no room for it now (" + error.getMessage() + ")");
    }

    private boolean fits(RecordBlock block, int bytesRead) {
        // Going by what has been read so far, the next batch inflates as much as those before it.
        long expected = (long) Math.max(block.size(), bytesRead) * (bytesRead + header.size) / bytesRead;
        return expected <= BLOCK_BYTES
                && (block.count() == 0
                        || (header.epoch == block.leaderEpoch() && header.timestampType() == block.timestampType()));
    }

    private void decode(ByteBuffer bytes, long from, @Nullable AbortedProducers aborted, RecordBlock block) {
        if (checkCrcs) {
            header.verifyChecksum(bytes);
        }
        header.verifyOffsets(bytes);
        if (aborted != null && aborted.covers(header)) {
            if (header.isControl() && isAbortMarker(bytes, block)) {
                aborted.endTransaction(header.producerId);
            }
        } else if (!header.isControl() && header.nextOffset() > from) {
            block.describe(header.epoch, header.timestampType());
            readRecords(bytes, from, block);
        }
    }

    private boolean isAbortMarker(ByteBuffer bytes, RecordBlock block) {
        int count = block.count();
        int size = block.size();
        readRecords(bytes, 0, block);
        boolean abort = false;
        // Compaction can leave a control batch empty.
        if (block.count() > count) {
            if (block.keyLength(count) < MARKER_KEY_BYTES) {
                throw new CorruptRecordException("its transaction marker has no type");
            }
            abort = ByteBuffer.wrap(block.data()).getShort(block.keyStart(count) + Short.BYTES) == ABORT_MARKER;
        }
        block.truncate(count, size);
        return abort;
    }

    private void readRecords(ByteBuffer bytes, long from, RecordBlock block) {
        int start = block.size();
        int payloadStart = bytes.position() + BatchLayout.HEADER_SIZE;
        int payloadLength = header.size - BatchLayout.HEADER_SIZE;
        if (header.codec() == 0 || payloadLength == 0) {
            limit.check(payloadLength);
            block.extend(payloadLength);
            bytes.get(payloadStart, block.data(), start, payloadLength);
        } else {
            if (decompressor == null) {
                decompressor = Decompressors.SHARED.borrow();
            }
            decompressor.inflate(header.codec(), bytes, payloadStart, payloadLength, block, limit);
        }
        int length = block.size() - start;
        if (header.recordCount < 0 || header.recordCount > length / MIN_RECORD_BYTES) {
            throw new CorruptRecordException("it claims " + header.recordCount + " records in " + length + " bytes");
        }
        // The columns of tiny records take several times their bytes.
        limit.check((long) header.recordCount * RecordBlock.COLUMN_BYTES);
        block.reserveRecords(header.recordCount);
        index(start, from, block);
    }

    private void index(int start, long from, RecordBlock block) {
        FieldReader reader = new FieldReader(block.data(), start, block.size());
        long baseOffset = header.baseOffset;
        long baseTimestamp = header.baseTimestamp;
        boolean logAppendTime = header.timestampType() == TimestampType.LOG_APPEND_TIME;
        int previousDelta = -1;
        for (int left = header.recordCount; left > 0; left--) {
            int length = reader.varint();
            int recordStart = reader.skip(1); // Attributes, of which none is defined.
            long createTime = baseTimestamp + reader.varlong();
            int delta = reader.varint();
            int keyLength = reader.varint();
            int keyStart = reader.skipNullable(keyLength);
            int valueLength = reader.varint();
            int valueStart = reader.skipNullable(valueLength);
            reader.skipHeaders();
            if (reader.position() - recordStart != length) {
                throw new CorruptRecordException("a record's length differs from that of its fields");
            }
            if (delta <= previousDelta) {
                throw new CorruptRecordException("the offsets of its records do not rise");
            }
            previousDelta = delta;
            if (baseOffset + delta >= from) {
                long timestamp = logAppendTime ? header.maxTimestamp : createTime;
                block.add(baseOffset + delta, timestamp, keyStart, keyLength, valueStart, valueLength);
            }
        }
        if (previousDelta > header.lastOffsetDelta) {
            throw new CorruptRecordException("a record lies beyond its last offset");
        }
        if (reader.position() != block.size()) {
            throw new CorruptRecordException("bytes are left after its " + header.recordCount + " records");
        }
    }

    /** Frees the codecs' native memory, if no other decoder is open. */
    @Override
    public void close() {
        if (!closed) {
            closed = true;
            Decompressors.SHARED.leave();
        }
    }
}
