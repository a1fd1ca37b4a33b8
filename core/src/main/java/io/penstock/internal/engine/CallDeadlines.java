package io.penstock.internal.engine;

import io.penstock.internal.support.LoopClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.TimeoutException;

/** The callers' futures that wait for a broker, each with the time it has. Owned by the engine thread. */
final class CallDeadlines {

    private record Pending(CompletableFuture<?> future, long deadline, Duration timeout, String what) {}

    private final LoopClock clock;
    private final List<Pending> pending = new ArrayList<>();

    CallDeadlines(LoopClock clock) {
        this.clock = clock;
    }

    void add(CompletableFuture<?> future, Duration timeout, String what) {
        pending.add(new Pending(future, clock.after(timeout), timeout, what));
    }

    void step() {
        pending.removeIf(each -> each.future().isDone());
        for (Pending each : List.copyOf(pending)) {
            if (clock.reached(each.deadline())) {
                each.future()
                        .completeExceptionally(new TimeoutException("Could not " + each.what() + " within "
                                + each.timeout().toMillis() + " ms"));
                clock.again();
            }
        }
    }

    void failAll(KafkaException error) {
        List.copyOf(pending).forEach(each -> each.future().completeExceptionally(error));
    }
}
