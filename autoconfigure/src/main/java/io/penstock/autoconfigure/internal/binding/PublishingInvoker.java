package io.penstock.autoconfigure.internal.binding;

import io.penstock.internal.dispatch.Call;
import io.penstock.internal.support.PenstockThreads;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** Calls a listener, and gives what it returns as a stage of the records to send. Any thread may call it. */
record PublishingInvoker(Invoker listener, ResultRecords records, boolean batch, PenstockThreads threads)
        implements Invoker {

    /** The keys of the records that the listener got, by their position in its arguments. */
    private interface Keys {
        byte @Nullable [] at(int position);
    }

    @Override
    public @Nullable CompletionStage<?> invoke(Call call, @Nullable List<AdmittedRecord> admitted) throws Throwable {
        Object returned = listener.invoke(call, admitted);
        int size = admitted == null ? call.size() : admitted.size();
        Keys keys = position -> {
            int i = admitted == null ? position : admitted.get(position).index();
            return call.block(i).key(call.index(i));
        };
        if (!(returned instanceof CompletionStage<?> stage)) {
            return CompletableFuture.completedFuture(results(returned, size, keys));
        }
        // The call's memory is reused as soon as this method returns.
        byte[][] copies = new byte[size][];
        Arrays.setAll(copies, keys::at);
        // A stage ends on a thread of the application's choosing, and serializers may need the application's classes.
        return stage.thenApply(value -> threads.callHere(() -> results(value, size, position -> copies[position])));
    }

    private @Nullable List<ProducerRecord<byte[], byte[]>> results(@Nullable Object returned, int size, Keys keys) {
        Object content = ResultRecords.withoutOptional(returned);
        if (content == null) {
            return null;
        }
        if (!(content instanceof Collection<?> items)) {
            return List.of(result(content, size == 1 ? 0 : -1, keys, () -> mismatch("one value", size)));
        }
        boolean positional = items instanceof List && items.size() == size;
        Supplier<RuntimeException> unmatched = () ->
                mismatch(items instanceof List ? "a list of " + items.size() : "a collection that is no List", size);
        List<ProducerRecord<byte[], byte[]>> results = new ArrayList<>(items.size());
        int next = 0;
        for (Object item : items) {
            int position = size == 1 ? 0 : positional ? next++ : -1;
            Object entry = ResultRecords.withoutOptional(item);
            if (batch && entry instanceof Collection<?> several) {
                for (Object one : several) {
                    add(ResultRecords.withoutOptional(one), position, keys, unmatched, results);
                }
            } else {
                add(entry, position, keys, unmatched, results);
            }
        }
        return results.isEmpty() ? null : results;
    }

    private void add(
            @Nullable Object content,
            int position,
            Keys keys,
            Supplier<RuntimeException> unmatched,
            List<ProducerRecord<byte[], byte[]>> results) {
        if (content != null) {
            results.add(result(content, position, keys, unmatched));
        }
    }

    /** @param position that of the record which caused the result, or -1 if there is no telling */
    private ProducerRecord<byte[], byte[]> result(
            Object content, int position, Keys keys, Supplier<RuntimeException> unmatched) {
        if (content instanceof ProducerRecord<?, ?> record) {
            return records.ofRecord(record);
        }
        if (position < 0) {
            throw unmatched.get();
        }
        return records.ofValue(keys.at(position), content);
    }

    private static RuntimeException mismatch(String returned, int size) {
        return new IllegalStateException("The listener returned " + returned + " for a batch of " + size
                + " records, so there is no telling whose key a value takes. Return a List with one entry for each"
                + " record, in their order and with null for no result, or return ProducerRecords");
    }
}
