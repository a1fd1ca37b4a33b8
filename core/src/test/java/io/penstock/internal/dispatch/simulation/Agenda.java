package io.penstock.internal.dispatch.simulation;

import io.penstock.internal.dispatch.time.Clock;
import io.penstock.internal.dispatch.time.Timers;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import java.util.concurrent.Executor;

/** The simulation's time: events in the order of their times, each delayed by an amount that the seed picks. */
final class Agenda implements Clock {

    static final long MICROSECOND = 1_000;
    static final long MILLISECOND = 1_000_000;
    static final long SECOND = 1_000_000_000;
    static final long WALL_ORIGIN = 1_800_000_000_000L;

    final SplittableRandom dice;
    private final PriorityQueue<Event> events = new PriorityQueue<>();
    private long now = 1;
    private long serial;
    private long steps;

    static final class Event implements Comparable<Event>, Timers.Timer {

        private final long time;
        private final long serial;
        private Runnable task;

        private Event(long time, long serial, Runnable task) {
            this.time = time;
            this.serial = serial;
            this.task = task;
        }

        @Override
        public int compareTo(Event other) {
            return time == other.time ? Long.compare(serial, other.serial) : Long.compare(time, other.time);
        }

        @Override
        public void cancel() {
            task = null;
        }
    }

    Agenda(long seed) {
        dice = new SplittableRandom(seed);
    }

    boolean oneIn(int n) {
        return dice.nextInt(n) == 0;
    }

    /** Usually microseconds, and at times as long as a thread that has lost its processor. */
    long hiccup() {
        return oneIn(40) ? dice.nextLong(30 * MILLISECOND) : dice.nextLong(20 * MICROSECOND);
    }

    Event after(long nanos, Runnable task) {
        Event event = new Event(now + Math.max(0, nanos), serial++, task);
        events.add(event);
        return event;
    }

    SerialExecutor serialExecutor() {
        return new SerialExecutor();
    }

    /** Runs its tasks in order, as one thread would. */
    final class SerialExecutor implements Executor {

        private long busyUntil;

        void holdUp(long nanos) {
            busyUntil = Math.max(busyUntil, now + nanos);
        }

        @Override
        public void execute(Runnable task) {
            holdUp(hiccup());
            after(busyUntil - now, task);
        }
    }

    /** Runs the next event, unless it lies beyond this time, to which the clock then moves. */
    boolean step(long until) {
        while (!events.isEmpty() && events.peek().time <= until) {
            Event event = events.remove();
            if (event.task != null) {
                now = Math.max(now + 1, event.time);
                steps++;
                event.task.run();
                return true;
            }
        }
        now = Math.max(now, until);
        return false;
    }

    long steps() {
        return steps;
    }

    @Override
    public long nanos() {
        return now;
    }

    @Override
    public long wallMillis() {
        return WALL_ORIGIN + now / MILLISECOND;
    }

    @Override
    public double random() {
        return dice.nextDouble();
    }
}
