package io.penstock.internal.support;

/**
 * Counts and times one kind of operation, such as commits. The engine thread writes and any thread reads, under this
 * object's monitor.
 */
public final class TimedCounter {

    /** The mean and the maximum cover the present window and the one before, as Kafka's do by default. */
    private static final long WINDOW_MS = 30_000;

    /** Receives one consistent reading. The recent figures are NaN if nothing has succeeded of late. */
    public interface Reader<T> {
        T read(
                long count,
                long failures,
                long totalMillis,
                double recentMeanMillis,
                double recentMaxMillis,
                long millisSinceLast);
    }

    private static final class Window {
        private long count;
        private long totalMillis;
        private long maxMillis;
    }

    private long count;
    private long failures;
    private long totalMillis;
    private long lastAt = -1;
    private long windowNumber;
    private Window present = new Window();
    private Window previous = new Window();

    public synchronized void succeeded(long startedAt, long now) {
        long millis = now - startedAt;
        count++;
        totalMillis += millis;
        lastAt = now;
        advanceTo(now);
        present.count++;
        present.totalMillis += millis;
        present.maxMillis = Math.max(present.maxMillis, millis);
    }

    public synchronized void failed() {
        failures++;
    }

    public synchronized <T> T read(long now, Reader<T> reader) {
        advanceTo(now);
        long recent = present.count + previous.count;
        return reader.read(
                count,
                failures,
                totalMillis,
                (double) (present.totalMillis + previous.totalMillis) / recent,
                recent == 0 ? Double.NaN : (double) Math.max(present.maxMillis, previous.maxMillis),
                lastAt < 0 ? -1 : now - lastAt);
    }

    private void advanceTo(long now) {
        long number = now / WINDOW_MS;
        if (number > windowNumber) {
            previous = number == windowNumber + 1 ? present : new Window();
            present = new Window();
            windowNumber = number;
        }
    }
}
