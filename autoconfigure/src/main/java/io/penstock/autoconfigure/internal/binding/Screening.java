package io.penstock.autoconfigure.internal.binding;

import io.penstock.internal.dispatch.Call;
import io.penstock.internal.record.RecordBlock;
import io.penstock.listener.RecordFilter;
import io.penstock.listener.RecordInterceptor;
import io.penstock.listener.UnbindableRecordException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** Runs filters and interceptors around a listener. A listener that has neither does without this step. */
record Screening(
        String listenerId,
        Decoder keys,
        Decoder values,
        List<RecordFilter> filters,
        List<RecordInterceptor> interceptors,
        Invoker listener) {

    @Nullable
    CompletionStage<?> handle(Call call) throws Throwable {
        List<Admitted> admitted = new ArrayList<>(call.size());
        for (int i = 0; i < call.size(); i++) {
            try {
                ConsumerRecord<?, ?> record = decode(call.block(i), call.index(i));
                if (accepts(record)) {
                    admitted.add(new Admitted(i, record));
                } else {
                    call.filtered(i);
                }
            } catch (RuntimeException e) {
                call.blame(i);
                throw e;
            }
        }
        return admitted.isEmpty() ? null : intercept(call, admitted);
    }

    private boolean accepts(ConsumerRecord<?, ?> record) {
        for (RecordFilter filter : filters) {
            if (!filter.accept(listenerId, record)) {
                return false;
            }
        }
        return true;
    }

    /** Every {@code before} that returned gets its {@code after}, in reverse order, whatever is thrown. */
    private @Nullable CompletionStage<?> intercept(Call call, List<Admitted> admitted) throws Throwable {
        int each = interceptors.size();
        int entered = 0;
        CompletionStage<?> stage = null;
        Throwable error = null;
        try {
            for (; entered < each * admitted.size(); entered++) {
                interceptors
                        .get(entered % each)
                        .before(listenerId, admitted.get(entered / each).record());
            }
            stage = listener.invoke(call, admitted);
        } catch (Throwable thrown) {
            error = thrown;
        }
        Throwable late = null;
        while (--entered >= 0) {
            try {
                interceptors
                        .get(entered % each)
                        .after(listenerId, admitted.get(entered / each).record(), error);
            } catch (RuntimeException thrown) {
                late = late == null ? thrown : late;
            }
        }
        if (error != null) {
            if (late != null && late != error) {
                error.addSuppressed(late);
            }
            throw error;
        }
        if (late == null) {
            return stage;
        }
        if (stage == null) {
            throw late;
        }
        // The work is under way, and a retry must not overlap it.
        Throwable failure = late;
        return stage.thenCompose(done -> CompletableFuture.failedStage(failure));
    }

    private ConsumerRecord<?, ?> decode(RecordBlock block, int index) throws InterruptedException {
        Object key = decodeOrFault(keys, block, index);
        Object value = decodeOrFault(values, block, index);
        ConsumerRecord<Object, Object> record = block.toRecord(index, key, value);
        return key instanceof Fault || value instanceof Fault ? new Unreadable(record) : record;
    }

    private static @Nullable Object decodeOrFault(Decoder decoder, RecordBlock block, int index)
            throws InterruptedException {
        try {
            return decoder.decode(block, index);
        } catch (UnbindableRecordException e) {
            return new Fault(e);
        }
    }

    private record Fault(UnbindableRecordException error) {

        @Override
        public String toString() {
            return "(unreadable)";
        }
    }

    /** Fails only when the bad part is asked for, so that a filter can drop a foreign record by its headers. */
    private static final class Unreadable extends ConsumerRecord<Object, Object> {

        Unreadable(ConsumerRecord<Object, Object> record) {
            super(
                    record.topic(),
                    record.partition(),
                    record.offset(),
                    record.timestamp(),
                    record.timestampType(),
                    record.serializedKeySize(),
                    record.serializedValueSize(),
                    record.key(),
                    record.value(),
                    record.headers(),
                    record.leaderEpoch());
        }

        @Override
        public Object key() {
            return unlessFault(super.key());
        }

        @Override
        public Object value() {
            return unlessFault(super.value());
        }

        private static Object unlessFault(Object part) {
            if (part instanceof Fault fault) {
                throw fault.error();
            }
            return part;
        }
    }
}
