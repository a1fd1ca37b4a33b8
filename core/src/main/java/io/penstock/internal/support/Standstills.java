package io.penstock.internal.support;

import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The standstills that an engine's steps have found. Written by the engine thread; {@link #current} may be read by any. */
public final class Standstills {

    /**
     * One standstill as a step reports it.
     *
     * @param partition null if it concerns the whole topic
     * @param since by the {@link LoopClock}
     */
    public record Entry(String topic, @Nullable Integer partition, long since, String cause) {}

    /** A shorter standstill is not reported, because it is the ordinary wait for a broker's answer. */
    private static final long SHORTEST_MS = 2_000;

    private final Map<Object, List<Entry>> byStep = new ConcurrentHashMap<>();

    private Runnable observer = () -> {};

    /** The observer hears of each report while there is any standstill, so that an idle listener need not ask. */
    public void observe(Runnable onStandstill) {
        observer = onStandstill;
    }

    /** Replaces all that this step has reported before. */
    public void replace(Object step, List<Entry> entries) {
        if (entries.isEmpty()) {
            byStep.remove(step);
        } else {
            byStep.put(step, List.copyOf(entries));
        }
        if (!byStep.isEmpty()) {
            observer.run();
        }
    }

    /** The longest comes first. */
    public List<Standstill> current(long now) {
        return byStep.values().stream()
                .flatMap(List::stream)
                .filter(entry -> now - entry.since() >= SHORTEST_MS)
                .sorted(Comparator.comparingLong(Entry::since))
                .map(entry -> new Standstill(
                        entry.topic(), entry.partition(), Duration.ofMillis(now - entry.since()), entry.cause()))
                .toList();
    }
}
