package io.penstock.internal.dispatch.progress;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/**
 * Stands for a key's bytes with 64 bits, so that no key is copied or compared. Two keys of one partition that collide
 * count as one key, and merely wait for each other. Commit metadata names parked keys by this hash, so it must never
 * change; docs/commit-metadata.md defines it.
 */
public final class KeyHash {

    /** The hash of a null key, and of no other. Such a record waits for nothing. */
    public static final long NO_KEY = 0;

    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final long SEED = 0x70656E73746F636BL;
    private static final long MULTIPLIER = 0x9E3779B97F4A7C15L;

    private KeyHash() {}

    /** A negative length means a null key. */
    public static long of(byte[] data, int start, int length) {
        if (length < 0) {
            return NO_KEY;
        }
        long hash = mix(SEED + length);
        int end = start + length;
        int at = start;
        for (; at + Long.BYTES <= end; at += Long.BYTES) {
            hash = mix(hash ^ (long) LONGS.get(data, at));
        }
        long rest = 0;
        for (; at < end; at++) {
            rest = (rest << Byte.SIZE) | (data[at] & 0xFF);
        }
        hash = mix(hash ^ rest);
        return hash == NO_KEY ? 1 : hash;
    }

    private static long mix(long value) {
        return (value * MULTIPLIER) ^ Math.multiplyHigh(value, MULTIPLIER);
    }
}
