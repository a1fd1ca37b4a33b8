package io.penstock.internal.dispatch.schedule;

import java.util.ArrayDeque;
import java.util.Collection;

/**
 * One member's allowance of decoded bytes. Half of it goes to whoever asks first, and the other half in equal shares, so
 * that one partition can run far ahead and still not starve the rest.
 */
final class Budget {

    private static final int MAX_SPARES = 32;
    private static final int SPARE_FRACTION = 8;

    private final long limit;
    private final long spareLimit;
    private final Collection<Claim> claims;
    private final Doorbell poller;
    private final ArrayDeque<Chunk> spares = new ArrayDeque<>();
    private long spareBytes;
    private long used;
    private boolean awaited;

    Budget(long bytes, Collection<Claim> claims, Doorbell poller) {
        spareLimit = bytes / SPARE_FRACTION;
        limit = bytes - spareLimit;
        this.claims = claims;
        this.poller = poller;
    }

    long used() {
        return used;
    }

    boolean isExhausted() {
        return used >= limit;
    }

    long share() {
        return limit / 2 / Math.max(1, claims.size());
    }

    /** Whether a claim that holds so much may decode another batch, whose size nobody knows yet. */
    boolean hasRoom(long held) {
        return used < limit / 2 || (used < limit && held <= share());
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
        if (!chunk.single && spares.size() < MAX_SPARES && spareBytes + chunk.bytes <= spareLimit) {
            spareBytes += chunk.bytes;
            spares.push(chunk);
        }
    }
}
