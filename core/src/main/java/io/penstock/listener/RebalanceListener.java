package io.penstock.listener;

import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/**
 * Hears of a listener's partitions coming and going. The calls may block, and never overlap with a record of the
 * partitions that they name. What they throw is logged.
 */
public interface RebalanceListener {

    /**
     * Called before the first record of these partitions is delivered.
     *
     * @param positions where each will start, unless it is moved with {@code seeks}
     */
    default void onAssigned(String listenerId, Map<TopicPartition, Long> positions, Seeks seeks) {}

    /** Called after the running calls have ended, and before the last commit: also when the listener stops. */
    default void onRevoked(String listenerId, Set<TopicPartition> partitions) {}

    /** Another member may own these already, so nothing more is committed for them. */
    default void onLost(String listenerId, Set<TopicPartition> partitions) {}

    /** Moves the start of partitions that are being assigned. Valid only during {@link #onAssigned}. */
    interface Seeks {

        void seek(TopicPartition partition, SeekTarget target);
    }
}
