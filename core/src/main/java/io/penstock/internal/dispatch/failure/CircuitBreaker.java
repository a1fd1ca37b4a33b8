package io.penstock.internal.dispatch.failure;

import io.penstock.internal.dispatch.DispatchSettings;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells an outage from bad records, so that an outage does not empty the topic. Guarded by its own monitor. */
final class CircuitBreaker {

    private static final Logger LOG = LoggerFactory.getLogger(CircuitBreaker.class);

    private final String listenerId;
    private final DispatchSettings.Breaker settings;
    private volatile int exhaustedInARow;
    private long lastGiveUp;

    CircuitBreaker(String listenerId, DispatchSettings.Breaker settings) {
        this.listenerId = listenerId;
        this.settings = settings;
    }

    boolean isOpen() {
        return exhaustedInARow >= settings.threshold();
    }

    void succeeded() {
        if (exhaustedInARow > 0) {
            close();
        }
    }

    private synchronized void close() {
        if (isOpen()) {
            LOG.info("[{}] A record has succeeded, which closes the circuit breaker", listenerId);
        }
        exhaustedInARow = 0;
    }

    /** A record has used up its attempts. Returns whether it may be given up now. */
    synchronized boolean mayGiveUp(long now) {
        if (!settings.enabled()) {
            return true;
        }
        if (!isOpen()) {
            exhaustedInARow = exhaustedInARow + 1;
            lastGiveUp = now;
            if (isOpen()) {
                LOG.warn(
                        "[{}] {} records in a row have used up their attempts, which looks like an outage. Until one "
                                + "succeeds, records are retried, and at most one is given up every {} ms",
                        listenerId,
                        settings.threshold(),
                        settings.giveUpInterval().toMillis());
            }
            return !isOpen();
        }
        if (now - lastGiveUp < settings.giveUpInterval().toNanos()) {
            return false;
        }
        lastGiveUp = now;
        return true;
    }
}
