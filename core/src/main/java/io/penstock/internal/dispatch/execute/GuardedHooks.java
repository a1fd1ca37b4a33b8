package io.penstock.internal.dispatch.execute;

import io.penstock.internal.dispatch.Call;
import io.penstock.internal.dispatch.CallObserver;
import io.penstock.internal.dispatch.CallTimer;
import io.penstock.internal.support.Causes;
import io.penstock.internal.support.LogBudget;
import io.penstock.listener.RecordInfo;
import java.util.List;
import java.util.function.Supplier;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Calls a listener's timer and observer, so that a fault in either changes nothing for a record. Safe on any thread. */
public final class GuardedHooks {

    static final CallObserver.Span UNOBSERVED = new CallObserver.Span() {
        @Override
        public void leaveThread() {}

        @Override
        public void end(@Nullable Throwable error) {}
    };

    private static final Logger LOG = LoggerFactory.getLogger(GuardedHooks.class);

    private final String listenerId;
    private final @Nullable CallTimer timer;
    private final @Nullable CallObserver observer;
    private final LogBudget lines = new LogBudget(3);

    public GuardedHooks(String listenerId, @Nullable CallTimer timer, @Nullable CallObserver observer) {
        this.listenerId = listenerId;
        this.timer = timer;
        this.observer = observer;
    }

    void timed(long nanos, int calls, long recordTimestamp, @Nullable Throwable error) {
        if (timer != null) {
            try {
                timer.timed(nanos, calls, recordTimestamp, error);
            } catch (Throwable e) {
                report(e);
            }
        }
    }

    /** Null if nobody observes. Neither it nor its spans throw. */
    public @Nullable CallObserver observer() {
        CallObserver users = observer;
        return users == null
                ? null
                : new CallObserver() {
                    @Override
                    public Span attempt(Call call) {
                        return begin(() -> users.attempt(call));
                    }

                    @Override
                    public Span deadLetter(RecordInfo record, String deadLetterTopic, Headers headers) {
                        return begin(() -> users.deadLetter(record, deadLetterTopic, headers));
                    }
                };
    }

    private CallObserver.Span begin(Supplier<CallObserver.Span> beginning) {
        CallObserver.Span span;
        try {
            span = beginning.get();
        } catch (Throwable e) {
            report(e);
            return UNOBSERVED;
        }
        return new CallObserver.Span() {
            @Override
            public void leaveThread() {
                guard(span::leaveThread);
            }

            @Override
            public void publishing(List<ProducerRecord<byte[], byte[]>> results) {
                guard(() -> span.publishing(results));
            }

            @Override
            public void end(@Nullable Throwable error) {
                guard(() -> span.end(error == null ? null : Causes.printable(error)));
            }
        };
    }

    private void guard(Runnable hook) {
        try {
            hook.run();
        } catch (Throwable e) {
            report(e);
        }
    }

    private void report(Throwable error) {
        if (lines.allowsLine()) {
            LOG.error("[{}] A meter or an observation handler failed", listenerId, Causes.printable(error));
        }
    }
}
