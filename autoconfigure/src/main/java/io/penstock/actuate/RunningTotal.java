package io.penstock.actuate;

import java.util.function.DoubleSupplier;

/**
 * Keeps a count growing when its source starts from zero again, as an engine's does with each start of its listener. A
 * registry that sends differences would otherwise report a negative one. Guarded by its own lock.
 */
final class RunningTotal implements DoubleSupplier {

    private final DoubleSupplier source;
    private double earlierRuns;
    private double last;

    RunningTotal(DoubleSupplier source) {
        this.source = source;
    }

    @Override
    public synchronized double getAsDouble() {
        double now = source.getAsDouble();
        if (now < last) {
            earlierRuns += last;
        }
        last = now;
        return earlierRuns + now;
    }
}
