package io.penstock.internal.subscription;

import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.common.message.FetchResponseData.AbortedTransaction;
import org.jspecify.annotations.Nullable;

/**
 * One partition's part of one fetch response, with a bookmark. Owned by the thread that has taken it from its {@link
 * PartitionFeed}, and guarded by the feed otherwise.
 */
public final class FetchedBatches {

    /** The memory behind the bytes, which the rest of the response may share. */
    public interface Storage {

        /** Gives up one partition's share. Any thread may call it. */
        void release(int bytes);

        /**
         * Whether most of this buffer has been read for a while, so that its few unread bytes keep it from being
         * reused.
         */
        boolean isMostlyWasted(long now);
    }

    private final List<AbortedTransaction> abortedTransactions;
    private ByteBuffer bytes;
    private Storage storage;
    private int size;
    private Position next;
    private @Nullable Object readerState;

    public FetchedBatches(
            ByteBuffer bytes, Position from, List<AbortedTransaction> abortedTransactions, Storage storage) {
        this.bytes = bytes;
        this.size = bytes.remaining();
        this.next = from;
        this.abortedTransactions = abortedTransactions;
        this.storage = storage;
    }

    /**
     * The unread batches, from the buffer's position to its limit; the reader advances the position. The first batch
     * may start below {@link #next()}. A batch cut off by the fetch size has been removed, but nothing has been
     * verified: a batch with an impossible header is left in, with all that follows it, for the reader to report. The
     * buffer may be direct and pooled, so no reference to it may outlive {@link PartitionFeed#giveBack}.
     */
    public ByteBuffer bytes() {
        return bytes;
    }

    /** In the broker's order. Empty unless the consumer reads committed records only. */
    public List<AbortedTransaction> abortedTransactions() {
        return abortedTransactions;
    }

    /** Where reading goes on, and where fetching starts again if these bytes are dropped. */
    public Position next() {
        return next;
    }

    public void advanceTo(Position position) {
        next = position;
    }

    /** What the reader remembers between two visits. It must not point into {@link #bytes()}. */
    public @Nullable Object readerState() {
        return readerState;
    }

    public void readerState(Object state) {
        readerState = state;
    }

    int size() {
        return size;
    }

    Storage storage() {
        return storage;
    }

    void release() {
        storage.release(size);
    }

    void moveTo(Storage heap) {
        ByteBuffer copy = ByteBuffer.allocate(bytes.remaining()).put(bytes).flip();
        release();
        bytes = copy;
        size = copy.remaining();
        storage = heap;
    }
}
