package io.penstock.internal.dispatch.partition;

import io.penstock.internal.dispatch.execute.DispatchContext;
import java.util.function.ToLongFunction;
import org.apache.kafka.common.TopicPartition;

/**
 * What all members of one running listener share.
 *
 * @param endOffsets where to stop reading each partition
 * @param onStandstill is run on an engine's thread, and must not block
 */
public record ListenerServices(
        DispatchContext context,
        BoundedWaits waits,
        EarlierCalls earlierCalls,
        RebalanceCallbacks callbacks,
        ToLongFunction<TopicPartition> endOffsets,
        Runnable onStandstill) {}
