package io.penstock.internal.dispatch.history;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.concurrent.Callable;
import org.awaitility.core.ConditionFactory;
import org.awaitility.core.ConditionTimeoutException;

/** Waits that are long enough for a busy machine. */
final class Waits {

    private Waits() {}

    static ConditionFactory eventually() {
        return await().atMost(Duration.ofMinutes(2)).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(20));
    }

    /** For what is left to the checker, or to the caller, to judge. */
    static boolean happens(ConditionFactory wait, Callable<Boolean> condition) {
        try {
            wait.until(condition);
            return true;
        } catch (ConditionTimeoutException notInTime) {
            return false;
        }
    }
}
