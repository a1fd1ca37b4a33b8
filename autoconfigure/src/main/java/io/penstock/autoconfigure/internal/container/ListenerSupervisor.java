package io.penstock.autoconfigure.internal.container;

import io.penstock.autoconfigure.internal.container.AutoRestart.Outlook;
import io.penstock.internal.support.Causes;
import io.penstock.internal.support.PenstockThreads;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.availability.ApplicationAvailability;
import org.springframework.boot.availability.AvailabilityChangeEvent;
import org.springframework.boot.availability.LivenessState;
import org.springframework.context.ApplicationContext;

/**
 * Drives the restarts of an application's listeners, and tells the platform of those that stay dead, through liveness
 * and the exit code. Its thread exists while a listener is alive or dead, and keeps the JVM from ending with code 0 in
 * the meantime. It looks at the listeners rather than wait for their events, which the application's code can hold up.
 * This object's monitor guards the thread's start and end.
 */
final class ListenerSupervisor {

    static final int EXIT_CODE = 1;

    private static final Logger LOG = LoggerFactory.getLogger(ListenerSupervisor.class);
    private static final long INTERVAL_MS = 200;

    private final ApplicationContext context;
    private final PenstockThreads threads;
    private final Set<AutoRestart> watched = ConcurrentHashMap.newKeySet();
    private @Nullable ScheduledExecutorService thread;
    private volatile boolean hasBrokenLiveness;

    ListenerSupervisor(ApplicationContext context, PenstockThreads threads) {
        this.context = context;
        this.threads = threads;
    }

    /** To be called after each start by the application. */
    synchronized void watch(AutoRestart listener) {
        watched.add(listener);
        if (thread == null) {
            thread = threads.timer("supervisor", false);
            thread.scheduleWithFixedDelay(this::check, INTERVAL_MS, INTERVAL_MS, TimeUnit.MILLISECONDS);
        }
    }

    /** For a listener that has been removed. */
    void forget(AutoRestart listener) {
        watched.remove(listener);
    }

    /** Forgets every listener and ends the thread, until the next start. */
    synchronized void rest() {
        watched.clear();
        if (thread != null) {
            thread.shutdown();
            thread = null;
        }
    }

    private void check() {
        try {
            Set<Outlook> outlooks = EnumSet.noneOf(Outlook.class);
            watched.forEach(listener -> outlooks.add(listener.step()));
            outlooks.remove(Outlook.STOPPED);
            showLiveness(outlooks.contains(Outlook.BROKEN));
            if (outlooks.isEmpty()) {
                restIfAllHaveStopped();
            } else if (!outlooks.contains(Outlook.ALIVE) && isTheLastThread()) {
                LOG.error("A listener is dead and nothing else is running, so the JVM exits with code {}", EXIT_CODE);
                System.exit(EXIT_CODE);
            }
        } catch (RuntimeException | Error e) {
            // A timer drops a task that throws, and the memory that is short now may be back at the next check.
            LOG.error("The listeners could not be checked", Causes.printable(e));
        }
    }

    /** Asks again under the monitor, since a listener may have been started since the check began. */
    private synchronized void restIfAllHaveStopped() {
        if (watched.stream().allMatch(AutoRestart::isStopped)) {
            rest();
        }
    }

    private void showLiveness(boolean broken) {
        if (!broken && !hasBrokenLiveness) {
            return;
        }
        hasBrokenLiveness = broken;
        context.getBeanProvider(ApplicationAvailability.class).ifUnique(availability -> {
            AvailabilityChangeEvent<LivenessState> last = availability.getLastChangeEvent(LivenessState.class);
            // Boot declares the application live when it has started, which may be after a listener's death.
            if (broken && (last == null || last.getState() != LivenessState.BROKEN)) {
                AvailabilityChangeEvent.publish(context, this, LivenessState.BROKEN);
            } else if (!broken && last != null && last.getSource() == this) {
                AvailabilityChangeEvent.publish(context, this, LivenessState.CORRECT);
            }
        });
    }

    /** Whether the JVM would end without this thread. The launcher's own waits for all the others, so it does not count. */
    private static boolean isTheLastThread() {
        ThreadGroup root = Thread.currentThread().getThreadGroup();
        while (root.getParent() != null) {
            root = root.getParent();
        }
        Thread[] all = new Thread[2 * root.activeCount()];
        return root.enumerate(all) < all.length
                && Arrays.stream(all)
                        .filter(Objects::nonNull)
                        .allMatch(other -> other.isDaemon()
                                || other == Thread.currentThread()
                                || other.getName().startsWith("DestroyJavaVM"));
    }
}
