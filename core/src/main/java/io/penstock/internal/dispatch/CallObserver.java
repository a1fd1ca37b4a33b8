package io.penstock.internal.dispatch;

import io.penstock.listener.RecordInfo;
import java.util.List;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/** Wraps every attempt and every dead letter, for tracing. Leave it out when nobody observes: it costs time per call. */
public interface CallObserver {

    /** Called on the listener's thread, just before the handler. */
    Span attempt(Call call);

    /**
     * Called on the dead-letter thread, just before each try at sending.
     *
     * @param headers the letter's headers, which start as the record's own and may be changed
     */
    Span deadLetter(RecordInfo record, String deadLetterTopic, Headers headers);

    /** One observed piece of work. */
    interface Span {

        /** The thread that began the work leaves it. A failure that it saw has been logged by now. */
        void leaveThread();

        /**
         * The call has succeeded with these results, whose headers may be changed. Called before {@link #end}, on the
         * thread that has the results.
         */
        default void publishing(List<ProducerRecord<byte[], byte[]>> results) {}

        /** The work has ended, perhaps on another thread. Called once, after {@link #leaveThread}. */
        void end(@Nullable Throwable error);
    }
}
