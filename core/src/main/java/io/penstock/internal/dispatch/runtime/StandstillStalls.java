package io.penstock.internal.dispatch.runtime;

import io.penstock.internal.support.Standstill;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Those standstills of a listener's engines that have lasted for its stall timeout. Each is logged once. The listener's
 * control thread owns it, and {@link #current} may be read by any.
 */
final class StandstillStalls {

    /** How often {@link #update} is worth calling while anything stands still. */
    static final Duration PERIOD = Duration.ofMillis(500);

    private static final Logger LOG = LoggerFactory.getLogger(StandstillStalls.class);

    private final String listenerId;
    private final Duration stallTimeout;
    private final Predicate<TopicPartition> pausedByUser;
    private volatile Map<String, Standstill> bySubject = Map.of();

    StandstillStalls(String listenerId, Duration stallTimeout, Predicate<TopicPartition> pausedByUser) {
        this.listenerId = listenerId;
        this.stallTimeout = stallTimeout;
        this.pausedByUser = pausedByUser;
    }

    List<Standstill> current() {
        return List.copyOf(bySubject.values());
    }

    /** Takes what the engines report now, and returns the stalls that are new. */
    List<Standstill> update(Stream<Standstill> reported) {
        Map<String, Standstill> before = bySubject;
        Map<String, Standstill> stalls = new LinkedHashMap<>();
        // Every consumer of the listener reports a missing topic.
        reported.filter(this::isStall).forEach(stall -> stalls.putIfAbsent(stall.subject(), stall));
        bySubject = stalls;
        List<Standstill> begun = new ArrayList<>();
        stalls.forEach((subject, stall) -> {
            if (!before.containsKey(subject)) {
                LOG.warn(
                        "[{}] Stalled for {} s. {}",
                        listenerId,
                        stall.duration().toSeconds(),
                        stall.describe());
                begun.add(stall);
            }
        });
        before.keySet().stream()
                .filter(subject -> !stalls.containsKey(subject))
                .forEach(subject -> LOG.info("[{}] {} no longer stands still", listenerId, subject));
        return begun;
    }

    private boolean isStall(Standstill standstill) {
        TopicPartition partition = standstill.topicPartition();
        return standstill.duration().compareTo(stallTimeout) >= 0
                && (partition == null || !pausedByUser.test(partition));
    }
}
