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
record FilterAndInterceptorChain(
        String listenerId,
        Decoder keys,
        Decoder values,
        List<RecordFilter> filters,
        List<RecordInterceptor> interceptors,
        Invoker listener) {

    @Nullable
    CompletionStage<?> handle(Call call) throws Throwable {
        List<AdmittedRecord> admitted = new ArrayList<>(call.size());
        for (int i = 0; i < call.size(); i++) {
            try {
                ConsumerRecord<?, ?> record = decode(call.block(i), call.index(i));
                if (accepts(record)) {
                    admitted.add(new AdmittedRecord(i, record));
                } else {
                    call.filtered(i);
                }
            } catch (Throwable e) {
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
    private @Nullable CompletionStage<?> intercept(Call call, List<AdmittedRecord> admitted) throws Throwable {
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
            stage = (CompletionStage<?>) listener.invoke(call, admitted);
        } catch (Throwable thrown) {
            error = thrown;
            if (entered < each * admitted.size()) {
                call.blame(admitted.get(entered / each).index());
            }
        }
        Throwable late = null;
        while (--entered >= 0) {
            try {
                interceptors
                        .get(entered % each)
                        .after(listenerId, admitted.get(entered / each).record(), error);
            } catch (Throwable thrown) {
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
        return PartlyReadRecord.of(
                block, index, tryToDecode(keys, block, index), tryToDecode(values, block, index), block.headers(index));
    }

    /** A part that cannot be read fails only when it is asked for, so that a filter can drop a record by its headers. */
    private static @Nullable Object tryToDecode(Decoder decoder, RecordBlock block, int index)
            throws InterruptedException {
        try {
            return decoder.decode(block, index);
        } catch (UnbindableRecordException e) {
            return new PartlyReadRecord.Unreadable(e);
        }
    }
}
