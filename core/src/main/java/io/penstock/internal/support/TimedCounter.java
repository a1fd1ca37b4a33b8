package io.penstock.internal.support;

/** Counts and times one kind of operation, such as commits. The engine thread writes and any thread reads, under this object's monitor. */
public final class TimedCounter {

    /** Receives one consistent reading. */
    public interface Reader<T> {
        T read(long count, long failures, long totalMillis, long maxMillis, long millisSinceLast);
    }

    private long count;
    private long failures;
    private long totalMillis;
    private long maxMillis;
    private long lastAt = -1;

    public synchronized void succeeded(long startedAt, long now) {
        count++;
        totalMillis += now - startedAt;
        maxMillis = Math.max(maxMillis, now - startedAt);
        lastAt = now;
    }

    public synchronized void failed() {
        failures++;
    }

    public synchronized <T> T read(long now, Reader<T> reader) {
        return reader.read(count, failures, totalMillis, maxMillis, lastAt < 0 ? -1 : now - lastAt);
    }
}
