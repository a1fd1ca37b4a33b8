package io.penstock.internal.engine;

import io.penstock.internal.group.AssignorRunner;
import io.penstock.internal.subscription.PartitionListener;
import org.apache.kafka.common.KafkaException;

/** What the engine tells its caller. Called on the engine thread, so it must not block. */
public interface EngineListener extends PartitionListener {

    /**
     * Something that KafkaConsumer would throw from {@code poll}: a refused login or topic, a missing offset without a
     * reset policy, a fenced member. The engine has logged it, shows it in its status and tries again after a back-off,
     * so the same error may come again.
     */
    void onError(KafkaException error);

    /** The engine cannot go on. Its feeds are closed, its requests fail, and its thread is about to end. */
    void onDeath(Throwable cause);

    /** The status has a standstill, or will have one soon. This is repeated about once a second while that lasts. */
    default void onStandstill() {}

    /** Where a classic member's assignors run. It is asked once, before the engine's thread starts. */
    default AssignorRunner assignorRunner() {
        return AssignorRunner.ON_ENGINE_THREAD;
    }
}
