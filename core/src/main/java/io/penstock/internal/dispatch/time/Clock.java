package io.penstock.internal.dispatch.time;

import java.util.concurrent.ThreadLocalRandom;

/** The only source of time and chance for dispatch. Safe on any thread. */
public interface Clock {

    /** A time that no clock reaches. */
    long NEVER = Long.MAX_VALUE;

    /** Monotonic and positive, so two readings can be compared directly. */
    long nanos();

    /** Milliseconds since 1970, for what outlives the process. */
    long wallMillis();

    /** From 0 up to 1, for jitter. */
    double random();

    static Clock system() {
        long origin = System.nanoTime() - 1;
        return new Clock() {
            @Override
            public long nanos() {
                return System.nanoTime() - origin;
            }

            @Override
            public long wallMillis() {
                return System.currentTimeMillis();
            }

            @Override
            public double random() {
                return ThreadLocalRandom.current().nextDouble();
            }
        };
    }
}
