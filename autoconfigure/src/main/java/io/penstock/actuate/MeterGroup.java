package io.penstock.actuate;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.DoubleSupplier;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Meters that share their tags and leave the registry together. Guarded by the lock of its {@link ListenerMeters}. */
final class MeterGroup {

    private final MeterRegistry registry;
    private final Tags tags;
    private final List<Meter> meters;

    MeterGroup(MeterRegistry registry, Tags tags) {
        this(registry, tags, new ArrayList<>());
    }

    private MeterGroup(MeterRegistry registry, Tags tags, List<Meter> meters) {
        this.registry = registry;
        this.tags = tags;
        this.meters = meters;
    }

    /** A view of this group that adds a tag to the meters made through it. */
    MeterGroup tagged(String key, String value) {
        return new MeterGroup(registry, tags.and(key, value), meters);
    }

    void gauge(String name, String description, DoubleSupplier value) {
        gauge(name, null, description, value);
    }

    void gauge(String name, @Nullable String unit, String description, DoubleSupplier value) {
        meters.add(Gauge.builder(name, value::getAsDouble)
                .baseUnit(unit)
                .description(description)
                .tags(tags)
                .register(registry));
    }

    // Function meters hold their object weakly and their functions strongly, so the suppliers ride in the functions.
    void counter(String name, String description, DoubleSupplier count) {
        RunningTotal total = new RunningTotal(count);
        meters.add(FunctionCounter.builder(name, registry, unused -> total.getAsDouble())
                .description(description)
                .tags(tags)
                .register(registry));
    }

    void totals(String name, String description, LongSupplier count, LongSupplier millis) {
        RunningTotal totalCount = new RunningTotal(() -> (double) count.getAsLong());
        RunningTotal totalMillis = new RunningTotal(() -> (double) millis.getAsLong());
        meters.add(FunctionTimer.builder(
                        name,
                        registry,
                        unused -> (long) totalCount.getAsDouble(),
                        unused -> totalMillis.getAsDouble(),
                        TimeUnit.MILLISECONDS)
                .description(description)
                .tags(tags)
                .register(registry));
    }

    Timer timer(String name, String description) {
        Timer timer = Timer.builder(name).description(description).tags(tags).register(registry);
        meters.add(timer);
        return timer;
    }

    void remove() {
        meters.forEach(registry::remove);
        meters.clear();
    }
}
