package io.penstock.internal.dispatch.outcome;

import io.penstock.internal.dispatch.DispatchSettings;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps an outage from emptying the topic, and from being hammered. While calls fail and none succeeds, it lets only a few
 * probes through, and only a few records be given up. One listener has one, guarded by its own monitor.
 *
 * <p>A success counts against a failure only if its call began later. Calls that were under way when the outage began
 * therefore prove nothing, however late they end.
 */
public final class CircuitBreaker {

    private static final Logger LOG = LoggerFactory.getLogger(CircuitBreaker.class);

    /** Bytes that cannot bind come in bursts, so this many times the threshold may be skipped in a row. */
    private static final int UNBINDABLE_FACTOR = 4;

    /** While some records succeed, the gaps between them are no outage. */
    private static final long OPENS_AFTER_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final String listenerId;
    private final DispatchSettings.Breaker settings;

    /** New records slow down late, because a series of failing ones can only be told from an outage by getting past it. */
    private final ProbePace newRecords = new ProbePace(128, 2048);

    private final ProbePace retries = new ProbePace(0, 0);

    private volatile long latestSuccessBegan;
    /** The failures that no later call has answered with a success. */
    private volatile int failures;

    private volatile boolean open;
    private long firstFailureBegan;
    private long givenUp;
    private long lastGiveUpAt;

    public CircuitBreaker(String listenerId, DispatchSettings.Breaker settings) {
        this.listenerId = listenerId;
        this.settings = settings;
    }

    /** Whether it has been holding calls or give-ups back for long enough that an operator should know. */
    public boolean isOpen() {
        return open;
    }

    /** Whether calls must wait for their turn to probe. */
    public boolean isPacing() {
        return failures >= settings.threshold();
    }

    boolean isEnabled() {
        return settings.enabled();
    }

    boolean hasSucceededSince(long time) {
        return latestSuccessBegan > time;
    }

    void succeeded(long beganAt) {
        // Two threads may race here, and the time that is then lost is a few microseconds later.
        if (beganAt > latestSuccessBegan) {
            latestSuccessBegan = beganAt;
        }
        if (failures > 0) {
            closeUnlessOlder(beganAt);
        }
    }

    private synchronized void closeUnlessOlder(long beganAt) {
        if (beganAt > firstFailureBegan) {
            if (open) {
                LOG.info("[{}] A record has succeeded, which closes the circuit breaker", listenerId);
            }
            open = false;
            failures = 0;
            givenUp = 0;
            newRecords.succeeded(beganAt);
            retries.succeeded(beganAt);
        }
    }

    /**
     * Notes a failure that may be an outage's.
     *
     * @param retry whether the record has failed before
     * @param outage whether the exception says that it is one. A retry that merely fails again says nothing new
     */
    synchronized void failed(long beganAt, boolean retry, boolean outage) {
        if (!settings.enabled() || hasSucceededSince(beganAt) || (retry && !outage && !isPacing())) {
            return;
        }
        count(beganAt, 1);
        if (isPacing()) {
            ProbePace pace = retry ? retries : newRecords;
            pace.failed(beganAt);
            if (pace.isAtItsSlowest() && beganAt - firstFailureBegan >= OPENS_AFTER_NANOS) {
                announce();
            }
        }
    }

    private void count(long beganAt, int more) {
        firstFailureBegan = failures == 0 ? beganAt : Math.min(firstFailureBegan, beganAt);
        failures = (int) Math.min(settings.threshold(), (long) failures + more);
    }

    /**
     * Asks to give up a record although nothing has succeeded since it first failed. A few may go, since bad records come
     * in series too, and after those one in each interval, so that a series cannot hold its partition for good.
     */
    synchronized boolean mayGiveUpUnproven(boolean unbindable, long beganAt, long now) {
        long allowed = unbindable ? (long) UNBINDABLE_FACTOR * settings.threshold() : settings.threshold() - 1;
        if (givenUp == 0 && failures == 0) {
            count(beganAt, 1);
        }
        if (givenUp < allowed
                || (open && now - lastGiveUpAt >= settings.giveUpInterval().toNanos())) {
            givenUp++;
            lastGiveUpAt = now;
            return true;
        }
        if (givenUp == 0 && !open) {
            lastGiveUpAt = now;
        }
        count(beganAt, settings.threshold());
        announce();
        return false;
    }

    private void announce() {
        if (!open) {
            open = true;
            LOG.warn(
                    "[{}] Calls keep failing and none succeeds, which looks like an outage. Until one does, records are "
                            + "kept, and only a few are tried each second",
                    listenerId);
        }
    }

    /** When a record that has not failed before may next be tried, while it is pacing. */
    public synchronized long nextNewProbeAt() {
        return newRecords.nextProbeAt();
    }

    public synchronized void probedNew(long now) {
        newRecords.probed(now);
    }

    /** Returns the present time if a retry may go now, which then counts as a probe. Otherwise returns when to ask again. */
    synchronized long claimRetryProbe(long now) {
        if (isPacing() && now < retries.nextProbeAt()) {
            return retries.nextProbeAt();
        }
        retries.probed(now);
        return now;
    }
}
