package io.penstock.internal.dispatch.execute;

import io.penstock.internal.support.Doorbell;

/**
 * The job of a thread that has nothing to do until its bell rings.
 *
 * @param brief whether the ring is likely to come sooner than a thread could sleep and be woken
 */
public record Rest(Doorbell bell, boolean brief) implements Runnable {

    private static final int YIELDS_BEFORE_SLEEP = 16;

    @Override
    @SuppressWarnings("ThreadPriorityCheck") // For speed only: it sleeps afterwards.
    public void run() {
        for (int yields = 0; brief && yields < YIELDS_BEFORE_SLEEP && !bell.hasRung(); yields++) {
            Thread.yield();
        }
        while (!bell.await(Long.MAX_VALUE)) {
            // An interrupt was meant for a listener call that has ended.
            Thread.interrupted();
        }
    }
}
