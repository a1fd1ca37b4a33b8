package io.penstock.internal.dispatch.runtime;

import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.dispatch.execute.DispatchContext;
import io.penstock.internal.dispatch.execute.DispatchModel;
import io.penstock.internal.dispatch.execute.PollThenThreadPool;
import io.penstock.internal.dispatch.execute.ThreadPerConsumer;

/** The one place that knows which dispatch models there are. */
enum DispatchModelChoice {
    THREAD_PER_CONSUMER {
        @Override
        DispatchModel create(DispatchContext context) {
            return new ThreadPerConsumer(context);
        }

        @Override
        int workers(ListenerParts listener) {
            return listener.settings().consumers();
        }

        @Override
        void setWorkers(ListenerParts listener, int workers) {
            throw new IllegalStateException(
                    "Listener " + listener.id() + " has no workers, since its dispatch is thread-per-consumer");
        }
    },
    POLL_THEN_THREAD_POOL {
        @Override
        DispatchModel create(DispatchContext context) {
            return new PollThenThreadPool(context);
        }

        @Override
        int workers(ListenerParts listener) {
            return listener.live().workers();
        }

        @Override
        void setWorkers(ListenerParts listener, int workers) {
            listener.live().setWorkers(workers);
        }
    };

    static DispatchModelChoice of(DispatchSettings settings) {
        return switch (settings.dispatch()) {
            case THREAD_PER_CONSUMER -> THREAD_PER_CONSUMER;
            case POLL_THEN_THREAD_POOL -> POLL_THEN_THREAD_POOL;
        };
    }

    abstract DispatchModel create(DispatchContext context);

    /** How many calls may run at once. */
    abstract int workers(ListenerParts listener);

    abstract void setWorkers(ListenerParts listener, int workers);
}
