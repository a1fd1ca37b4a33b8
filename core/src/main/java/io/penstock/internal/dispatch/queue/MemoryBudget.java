package io.penstock.internal.dispatch.queue;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One member's allowance of decoded bytes. Half of it goes to whichever partitions ask first, and the other half in equal
 * shares, so that one partition can run far ahead and still leave room for the rest.
 */
public final class MemoryBudget {

    private static final int MAX_SPARES = 32;
    /** One such part is kept for spare chunks, and one for the chunk that is admitted last. */
    private static final int RESERVE_FRACTION = 16;

    private static final int HISTORY_FRACTION = 4;

    private final LongSupplier allowance;
    private final Runnable onRoom;
    private final ArrayDeque<RecordChunk> spares = new ArrayDeque<>();
    private long spareBytes;
    private long recordBytes;
    private long historyBytes;
    private final List<Account> accounts = new ArrayList<>();
    private boolean awaited;

    /** The account that holds the most, or null if that has to be found out again. */
    private @Nullable Account largest;

    /**
     * Starts empty.
     *
     * @param allowance may change at any time
     * @param onRoom is run when bytes are given back after a call of {@link #awaitRoom}
     */
    public MemoryBudget(LongSupplier allowance, Runnable onRoom) {
        this.allowance = allowance;
        this.onRoom = onRoom;
    }

    public long used() {
        return recordBytes + historyBytes;
    }

    private long limit() {
        return allowance.getAsLong() / RESERVE_FRACTION * (RESERVE_FRACTION - 2);
    }

    /**
     * One partition's oversized batch is not held against the others, since it may be stuck. Histories cannot be given
     * back, so they never count for so much that nothing could be read.
     */
    private long counted(long limit) {
        if (largest == null && recordBytes > limit / 2) {
            largest = Collections.max(accounts, Comparator.comparingLong(Account::recordBytes));
        }
        long oversize = largest == null ? 0 : Math.max(0, largest.records - limit / 2);
        return recordBytes - oversize + Math.min(historyBytes, limit / HISTORY_FRACTION);
    }

    /** Whether the half for whoever asks first has room. */
    boolean isRelaxed() {
        long limit = limit();
        return counted(limit) < limit / 2;
    }

    /** What each partition can count on. */
    long share() {
        return limit() / 2 / Math.max(1, accounts.size());
    }

    public void awaitRoom() {
        awaited = true;
    }

    public RecordChunk emptyChunk() {
        RecordChunk spare = spares.poll();
        if (spare == null) {
            return new RecordChunk();
        }
        spareBytes -= spare.bytes();
        return spare;
    }

    public void recycle(RecordChunk chunk) {
        if (!chunk.isCopy()
                && spares.size() < MAX_SPARES
                && spareBytes + chunk.bytes() <= allowance.getAsLong() / RESERVE_FRACTION) {
            spareBytes += chunk.bytes();
            spares.push(chunk);
        }
    }

    /** For when the member has become idle. */
    public void dropSpares() {
        spares.clear();
        spareBytes = 0;
    }

    Account openAccount() {
        Account account = new Account();
        accounts.add(account);
        return account;
    }

    private void gaveBack() {
        if (awaited) {
            awaited = false;
            onRoom.run();
        }
    }

    /** What one partition holds. */
    final class Account {

        private long records;
        private long histories;

        long recordBytes() {
            return records;
        }

        boolean isWithinShare() {
            return records <= share();
        }

        /** Whether it may decode another batch, whose size nobody knows yet. */
        boolean hasRoom() {
            long limit = limit();
            long counted = counted(limit);
            return counted < limit / 2 || (counted < limit && isWithinShare());
        }

        boolean hasRoomForHistories() {
            long most = limit() / HISTORY_FRACTION;
            return historyBytes < most || histories < most / Math.max(1, accounts.size());
        }

        void chargeRecords(long bytes) {
            records += bytes;
            recordBytes += bytes;
            if (bytes < 0) {
                largest = largest == this ? null : largest;
                gaveBack();
            } else if (largest != null && records > largest.records) {
                largest = this;
            }
        }

        void chargeHistories(long bytes) {
            histories += bytes;
            historyBytes += bytes;
            if (bytes < 0) {
                gaveBack();
            }
        }

        void close() {
            accounts.remove(this);
            chargeHistories(-histories);
            chargeRecords(-records);
            gaveBack();
        }
    }
}
