package io.penstock.internal.dispatch.schedule;

import java.util.ArrayDeque;
import java.util.Collection;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One member's allowance of decoded bytes. Half of it goes to whoever asks first, and the other half in equal shares, so
 * that one partition can run far ahead and still not starve the rest.
 */
final class Budget {

    private static final int MAX_SPARES = 32;
    /** One such part is kept for spare chunks, and one for the histories of records that fail when all else is used. */
    private static final int RESERVE_FRACTION = 16;

    private final LongSupplier allowance;
    private final Collection<Claim> claims;
    private final Doorbell poller;
    private final ArrayDeque<Chunk> spares = new ArrayDeque<>();
    private long spareBytes;
    private long used;
    private long troubleBytes;
    private boolean awaited;
    private @Nullable ClaimMemory largest;

    Budget(LongSupplier allowance, Collection<Claim> claims, Doorbell poller) {
        this.allowance = allowance;
        this.claims = claims;
        this.poller = poller;
    }

    private long reserve() {
        return allowance.getAsLong() / RESERVE_FRACTION;
    }

    private long limit() {
        return reserve() * (RESERVE_FRACTION - 2);
    }

    long used() {
        return used;
    }

    boolean isExhausted() {
        return counted() >= limit();
    }

    boolean isRelaxed() {
        return counted() < limit() / 2;
    }

    boolean isFullOfTrouble() {
        return troubleBytes >= reserve() && used >= limit();
    }

    /** One claim's oversized batch is not held against the others, since it may be stuck. */
    private long counted() {
        return largest == null ? used : used - Math.max(0, largest.bytes() - limit() / 2);
    }

    void grown(ClaimMemory memory) {
        if (largest == null || memory.bytes() > largest.bytes()) {
            largest = memory;
        }
    }

    void countTrouble(long bytes) {
        troubleBytes += bytes;
    }

    long share() {
        return limit() / 2 / Math.max(1, claims.size());
    }

    /** Whether a claim that holds so much may decode another batch, whose size nobody knows yet. */
    boolean hasRoom(long held) {
        return isRelaxed() || (!isExhausted() && held <= share());
    }

    /** Wakes the poller when bytes are next given back. */
    void awaitRoom() {
        awaited = true;
    }

    void charge(long bytes) {
        used += bytes;
        if (bytes < 0 && awaited) {
            awaited = false;
            poller.ring();
        }
    }

    Chunk emptyChunk() {
        Chunk spare = spares.poll();
        if (spare == null) {
            return new Chunk();
        }
        spareBytes -= spare.bytes;
        return spare;
    }

    void recycle(Chunk chunk) {
        chunk.bytes = chunk.weigh();
        if (!chunk.single && spares.size() < MAX_SPARES && spareBytes + chunk.bytes <= reserve()) {
            spareBytes += chunk.bytes;
            spares.push(chunk);
        }
    }
}
