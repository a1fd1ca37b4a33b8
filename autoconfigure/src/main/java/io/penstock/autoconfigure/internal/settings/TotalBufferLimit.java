package io.penstock.autoconfigure.internal.settings;

import io.penstock.container.ListenerConfigurationException;
import io.penstock.internal.support.OneLine;
import io.penstock.internal.support.TotalBufferBudget;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.env.Environment;
import org.springframework.util.unit.DataSize;

/**
 * Holds the process to the application's {@code total-buffered-bytes} until it is closed. Where that is not set, the default
 * total grows to fit a listener's written {@code max-buffered-bytes}. Guarded by its own monitor.
 */
public final class TotalBufferLimit implements AutoCloseable {

    private static final Logger LOG = LoggerFactory.getLogger(TotalBufferLimit.class);
    private static final String TOTAL = "total-buffered-bytes";

    /** Buffers that may take more of the heap than this would end in an {@link OutOfMemoryError}. */
    private static final long SAFE_BYTES = Runtime.getRuntime().maxMemory() / 2;

    private final Environment environment;
    private TotalBufferBudget.@Nullable Limit limit;

    public TotalBufferLimit(Environment environment) {
        this.environment = environment;
    }

    /** Puts the total in force before this listener starts, and refuses one that contradicts the listener's own maximum. */
    public synchronized void admit(ListenerSettings listener) {
        GivenSettings shared =
                GivenSettings.of(SettingKey.ROOT, SettingKey.allIn(environment, List.of(TOTAL)), environment);
        DataSize total = shared.bindTo(new PenstockProperties()).getTotalBufferedBytes();
        Optional<SettingKey> maximum = listener.ownSettings().over(shared).key("max-buffered-bytes");
        long wanted = listener.dispatch().maxBufferedBytes();
        if (total == null) {
            maximum.ifPresent(key -> makeRoomFor(wanted, key));
            return;
        }
        SettingKey totalKey = shared.key(TOTAL).orElseThrow();
        if (maximum.isPresent() && wanted > total.toBytes()) {
            throw new ListenerConfigurationException(
                    "%s is %s, which is more than all listeners may hold together: %s is %s."
                            .formatted(maximum.get(), maximum.get().text(), totalKey, totalKey.text()),
                    "Raise the total, or lower max-buffered-bytes.");
        }
        try {
            limitTo(total.toBytes());
        } catch (IllegalArgumentException e) {
            throw new ListenerConfigurationException(e.getMessage() + ".", "Correct " + totalKey + ".", e);
        }
    }

    private void makeRoomFor(long wanted, SettingKey key) {
        if (Math.min(wanted, SAFE_BYTES) > TotalBufferBudget.PROCESS.total()) {
            limitTo(Math.min(wanted, SAFE_BYTES));
        }
        if (wanted > SAFE_BYTES && wanted > TotalBufferBudget.PROCESS.total()) {
            LOG.warn(
                    "{} is more than half of the heap, so listeners hold at most {}MB together. Give the JVM a larger heap,"
                            + " or set penstock.{}.",
                    OneLine.of(key),
                    DataSize.ofBytes(TotalBufferBudget.PROCESS.total()).toMegabytes(),
                    TOTAL);
        }
    }

    private void limitTo(long bytes) {
        TotalBufferBudget.Limit next = TotalBufferBudget.PROCESS.limitTo(bytes);
        close();
        limit = next;
    }

    @Override
    public synchronized void close() {
        if (limit != null) {
            limit.close();
            limit = null;
        }
    }
}
