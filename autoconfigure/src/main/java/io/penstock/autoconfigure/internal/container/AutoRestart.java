package io.penstock.autoconfigure.internal.container;

import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.dispatch.StoppedByPolicyException;
import io.penstock.internal.support.Causes;
import io.penstock.internal.support.GrowingDelay;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import org.apache.kafka.common.errors.FencedInstanceIdException;
import org.apache.kafka.common.errors.InconsistentClusterIdException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Starts one listener again after it has died, where that can help. Every start and stop of the listener goes through
 * this object's monitor, so that no restart can overtake a stop.
 */
final class AutoRestart {

    private static final Logger LOG = LoggerFactory.getLogger(AutoRestart.class);
    private static final int MAX_RESTARTS = 5;
    private static final GrowingDelay DELAY = GrowingDelay.doubling(Duration.ofSeconds(1), Duration.ofSeconds(16));

    /** A listener that has run this long has recovered, so its next death begins a new count. */
    private static final Duration RECOVERED_AFTER = Duration.ofMinutes(10);

    /** Joining again would fence the other member in turn, or read a cluster that the user did not choose. */
    private static final Set<String> INCURABLE =
            Set.of(FencedInstanceIdException.class.getName(), InconsistentClusterIdException.class.getName());

    /** The part of a listener that restarting needs. */
    interface Target {

        ListenerStatus.State state();

        /** The class name of the exception that it died of. */
        String deathType();

        void start();

        /** Completes when its threads have ended. A dead listener stays dead. */
        CompletableFuture<Void> stop();
    }

    /** What the listener means for the process. */
    enum Outlook {
        STOPPED,
        /** It is running or stopping, or will be restarted. */
        ALIVE,
        /** It is dead, and its failure policy or the application wants it to stay so. */
        LEFT_DEAD,
        /** It is dead, and a restart inside this process cannot help. */
        BROKEN
    }

    /** @param plan what follows, in words for an operator */
    private record Death(Outlook outlook, String plan, long restartAt, CompletableFuture<Void> ended) {}

    private final String id;
    private final Target target;
    private final LongSupplier nanoClock;
    private boolean wanted;
    private int restarts;
    private long startedAt;

    /** Also read without the monitor, so that health never waits for a start. */
    private volatile @Nullable Death death;

    AutoRestart(String id, Target target, LongSupplier nanoClock) {
        this.id = id;
        this.target = target;
        this.nanoClock = nanoClock;
    }

    /** A start by the application, which also forgives earlier deaths. */
    synchronized void start() {
        if (target.state() != ListenerStatus.State.RUNNING) {
            startTarget();
            wanted = true;
            restarts = 0;
        }
    }

    /** Stops the listener, and cancels any restart that is planned. */
    synchronized CompletableFuture<Void> stop() {
        wanted = false;
        death = null;
        return target.stop();
    }

    /** Whether the listener has been started, and neither the application nor its failure policy has stopped it. */
    synchronized boolean isWanted() {
        return wanted && !(target.state() == ListenerStatus.State.DEAD && wasStoppedByPolicy());
    }

    boolean isStopped() {
        return target.state() == ListenerStatus.State.STOPPED;
    }

    /** What follows the listener's death, or null if no death has been noticed. */
    @Nullable
    String plan() {
        Death current = death;
        return current == null ? null : current.plan();
    }

    /** Notices a death, and restarts the listener when that is due. */
    synchronized Outlook step() {
        ListenerStatus.State state = target.state();
        if (state != ListenerStatus.State.DEAD) {
            return state == ListenerStatus.State.STOPPED ? Outlook.STOPPED : Outlook.ALIVE;
        }
        if (!wanted) {
            return Outlook.LEFT_DEAD;
        }
        Death current = death == null ? noticeDeath() : death;
        if (current.outlook() != Outlook.ALIVE
                || !current.ended().isDone()
                || nanoClock.getAsLong() - current.restartAt() < 0) {
            return current.outlook();
        }
        restarts++;
        try {
            startTarget();
            return Outlook.ALIVE;
        } catch (RuntimeException | Error e) {
            LOG.error("Listener '{}' could not be restarted", id, Causes.printable(e));
            return noticeDeath().outlook();
        }
    }

    private void startTarget() {
        startedAt = nanoClock.getAsLong();
        target.start();
        death = null;
    }

    private Death noticeDeath() {
        long now = nanoClock.getAsLong();
        if (now - startedAt >= RECOVERED_AFTER.toNanos()) {
            restarts = 0;
        }
        Duration delay = DELAY.after(restarts + 1);
        Outlook outlook = Outlook.BROKEN;
        String plan;
        if (wasStoppedByPolicy()) {
            outlook = Outlook.LEFT_DEAD;
            plan = "no restart, since its failure policy stopped it";
        } else if (INCURABLE.contains(target.deathType())) {
            plan = "no restart, since that cannot cure the cause";
        } else if (restarts == MAX_RESTARTS) {
            plan = "no restart, since " + MAX_RESTARTS + " in a row have not helped";
        } else {
            outlook = Outlook.ALIVE;
            plan = "restart %d of %d, after %d s".formatted(restarts + 1, MAX_RESTARTS, delay.toSeconds());
        }
        LOG.warn("Listener '{}' is dead: {}", id, plan);
        Death noticed = new Death(outlook, plan, now + delay.toNanos(), target.stop());
        death = noticed;
        return noticed;
    }

    private boolean wasStoppedByPolicy() {
        return target.deathType().equals(StoppedByPolicyException.class.getName());
    }
}
