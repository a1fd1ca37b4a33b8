package io.penstock.internal.dispatch.schedule;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Stands for a key's bytes with 64 bits, so that no key is copied or compared. Two keys of one partition that collide
 * while both are live merely wait for each other.
 */
final class KeyHash {

    private static final VarHandle LONGS =
            MethodHandles.byteArrayViewVarHandle(long[].class, java.nio.ByteOrder.LITTLE_ENDIAN);
    private static final long SEED = ThreadLocalRandom.current().nextLong();
    private static final long MULTIPLIER = 0x9E3779B97F4A7C15L;

    private KeyHash() {}

    /** {@link Task#NO_KEY} exactly for a null key, which has a negative length. */
    static long of(byte[] data, int start, int length) {
        if (length < 0) {
            return Task.NO_KEY;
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
        return hash == Task.NO_KEY ? 1 : hash;
    }

    private static long mix(long value) {
        return (value * MULTIPLIER) ^ Math.multiplyHigh(value, MULTIPLIER);
    }
}
