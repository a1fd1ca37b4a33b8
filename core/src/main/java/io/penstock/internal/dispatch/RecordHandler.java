package io.penstock.internal.dispatch;

import io.penstock.listener.UnbindableRecordException;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/**
 * Turns records into a listener's arguments and calls it; filters and interceptors run in here too. Several threads call
 * one handler at once.
 */
@FunctionalInterface
public interface RecordHandler {

    /**
     * Makes one attempt.
     *
     * @return null, or a stage that keeps the records unfinished until it completes
     * @throws Throwable what the listener threw, unwrapped; {@link UnbindableRecordException} for bytes that can never
     *     bind
     */
    @Nullable
    CompletionStage<?> handle(Call call) throws Throwable;

    /** Whether a call may have many records. Asked once. */
    default boolean takesBatches() {
        return false;
    }

    /**
     * Whether calls have results. The stage's value is then a {@code List<ProducerRecord<byte[], byte[]>>}, or null for
     * none; a call that has them at once returns a completed future. A batch then has records of one partition. Asked
     * once.
     */
    default boolean publishes() {
        return false;
    }

    /** Whether records stay unfinished until {@link Call#acknowledgment()} is used. Asked once. */
    default boolean acknowledges() {
        return false;
    }
}
