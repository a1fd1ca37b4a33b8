package io.penstock.internal.engine;

import java.util.Map;
import java.util.function.LongSupplier;

/**
 * How to run one engine.
 *
 * @param properties Kafka's consumer keys, with Kafka's defaults for those that are absent; deserializers are not needed
 * @param fetchBufferBytes the most that may be in flight and queued in feeds, beyond one oversized batch per fetch.
 *     It may change while the engine runs
 */
public record EngineConfig(Map<String, Object> properties, Caller caller, LongSupplier fetchBufferBytes) {

    /** Who reads the feeds. */
    public enum Caller {
        /** Code that calls {@code poll}, and expects KafkaConsumer's behaviour. */
        POLLING,
        /**
         * A dispatcher. Membership does not depend on polls, partitions count as lost when no heartbeat has been
         * answered for a session timeout, and partitions added to a topic later start at their beginning.
         */
        DISPATCHING
    }

    /** Leaves out the properties, because they may hold secrets. */
    @Override
    public String toString() {
        return "EngineConfig" + properties.keySet();
    }
}
