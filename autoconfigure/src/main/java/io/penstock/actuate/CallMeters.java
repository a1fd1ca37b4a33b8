package io.penstock.actuate;

import io.micrometer.core.instrument.Timer;
import io.penstock.internal.dispatch.CallTimer;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The timers that calls feed. A sample that stands for several short calls is recorded once, which keeps it cheap. */
final class CallMeters implements CallTimer {

    private final Timer succeeded;
    private final Timer failed;
    private final Timer delay;

    CallMeters(MeterGroup meters) {
        String description = "Time of a listener call; calls under 50 microseconds are sampled";
        succeeded = meters.tagged("outcome", "succeeded").timer("penstock.listener", description);
        failed = meters.tagged("outcome", "failed").timer("penstock.listener", description);
        delay = meters.timer("penstock.delay", "Time from a record's timestamp until its listener finished it");
    }

    @Override
    public void timed(long nanos, int calls, long recordTimestamp, @Nullable Throwable error) {
        (error == null ? succeeded : failed).record(nanos, TimeUnit.NANOSECONDS);
        if (error == null && recordTimestamp >= 0) {
            // The producer's clock may be ahead of ours.
            delay.record(Math.max(0, System.currentTimeMillis() - recordTimestamp), TimeUnit.MILLISECONDS);
        }
    }
}
