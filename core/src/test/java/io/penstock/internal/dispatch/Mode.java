package io.penstock.internal.dispatch;

import io.penstock.internal.subscription.Subscription;
import io.penstock.listener.Dispatch;
import io.penstock.listener.Ordering;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** The dispatch models, and the pool's orderings. */
public enum Mode {
    OWN_THREAD(Dispatch.THREAD_PER_CONSUMER, Ordering.PARTITION),
    POOL_BY_KEY(Dispatch.POLL_THEN_THREAD_POOL, Ordering.KEY),
    POOL_BY_PARTITION(Dispatch.POLL_THEN_THREAD_POOL, Ordering.PARTITION),
    POOL_UNORDERED(Dispatch.POLL_THEN_THREAD_POOL, Ordering.NONE);

    final Dispatch dispatch;
    public final Ordering ordering;

    Mode(Dispatch dispatch, Ordering ordering) {
        this.dispatch = dispatch;
        this.ordering = ordering;
    }

    /** Settings that notice a rebalance, and retry, within milliseconds. */
    public DispatchSettings.Builder settings(String servers, String group, Subscription subscription) {
        return DispatchSettings.builder("test", group, subscription)
                .properties(Map.of("bootstrap.servers", servers))
                .dispatch(dispatch)
                .ordering(ordering)
                .commitInterval(Duration.ofMillis(20))
                .retry(new DispatchSettings.Retry(3, Duration.ofMillis(5), 2, Duration.ofMillis(50), List.of()));
    }
}
