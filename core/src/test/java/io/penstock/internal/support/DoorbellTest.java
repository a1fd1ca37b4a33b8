package io.penstock.internal.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class DoorbellTest {

    private final Doorbell doorbell = new Doorbell();

    @Test
    void earlierRingsEndOneWaitTogether() {
        doorbell.ring();
        doorbell.ring();

        assertThat(doorbell.hasRung()).isTrue();
        assertThat(doorbell.await(Long.MAX_VALUE)).isTrue();
        assertThat(doorbell.await(0)).isFalse();
    }

    @Test
    void aRingWakesTheSleeper() throws Exception {
        FutureTask<Boolean> wait = new FutureTask<>(() -> doorbell.await(Long.MAX_VALUE));
        Thread sleeper = new Thread(wait);
        sleeper.setDaemon(true);
        sleeper.start();
        await().until(() -> LockSupport.getBlocker(sleeper) instanceof Doorbell);

        doorbell.ring();

        assertThat(wait.get()).isTrue();
    }

    @Test
    void aStrayParkPermitDoesNotEndTheWait() {
        long nanos = 20_000_000;
        LockSupport.unpark(Thread.currentThread());
        long start = System.nanoTime();

        assertThat(doorbell.await(nanos)).isFalse();
        assertThat(System.nanoTime() - start).isGreaterThanOrEqualTo(nanos);
    }

    @Test
    void anInterruptEndsTheWaitAndStaysSet() {
        Thread.currentThread().interrupt();

        assertThat(doorbell.await(Long.MAX_VALUE)).isFalse();
        assertThat(Thread.interrupted()).isTrue();
    }
}
