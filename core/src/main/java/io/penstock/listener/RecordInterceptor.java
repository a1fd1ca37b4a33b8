package io.penstock.listener;

import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/**
 * Runs around each attempt at a record. Several threads may call it at once; what it throws counts as the listener's
 * failure.
 */
public interface RecordInterceptor {

    /** Called on the listener's thread, before the listener. */
    default void before(String listenerId, ConsumerRecord<?, ?> record) {}

    /** Called on the same thread when the listener has returned, or has thrown {@code error}. */
    default void after(String listenerId, ConsumerRecord<?, ?> record, @Nullable Throwable error) {}
}
