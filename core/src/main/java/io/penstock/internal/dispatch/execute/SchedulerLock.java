package io.penstock.internal.dispatch.execute;

import java.util.concurrent.Executor;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A scheduler's lock. Each release ends with a look for work, so no path can forget to wake a thread for what it has made runnable. */
final class SchedulerLock implements Executor {

    private static final int YIELDS_BEFORE_QUEUEING = 8;

    private final ReentrantLock lock = new ReentrantLock();
    private Supplier<@Nullable Runnable> recruiter = () -> null;

    /** The recruiter runs under the lock, and what it returns runs once the lock is free. Set it before any thread starts. */
    void recruitWith(Supplier<@Nullable Runnable> newRecruiter) {
        recruiter = newRecruiter;
    }

    /**
     * With many more workers than processors, the holder is usually waiting for a processor. Giving it one is far cheaper
     * than queueing, where each waiter must be woken in turn and the queue never empties.
     */
    @SuppressWarnings("ThreadPriorityCheck") // For speed only: it queues afterwards.
    void lock() {
        for (int yields = 0; yields < YIELDS_BEFORE_QUEUEING; yields++) {
            if (lock.tryLock()) {
                return;
            }
            Thread.yield();
        }
        lock.lock();
    }

    void unlock() {
        Runnable wake;
        try {
            wake = recruiter.get();
        } finally {
            lock.unlock();
        }
        if (wake != null) {
            wake.run();
        }
    }

    /** Runs the action on this thread, under the lock. */
    @Override
    public void execute(Runnable action) {
        lock();
        try {
            action.run();
        } finally {
            unlock();
        }
    }

    <T extends @Nullable Object> T read(Supplier<T> query) {
        lock();
        try {
            return query.get();
        } finally {
            unlock();
        }
    }
}
