package io.penstock.autoconfigure.internal.binding;

import io.penstock.internal.dispatch.Call;
import io.penstock.listener.UnbindableRecordException;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/**
 * What one parameter takes from one record. The kinds are Java records, because the JIT trusts a record's fields to be
 * constant, and so compiles a whole tree of them into the call.
 */
interface Argument {

    /**
     * Builds the argument, or its element for a batch.
     *
     * @param seen the call's record number {@code i} as filters and interceptors saw it, or null if there are none
     */
    @Nullable
    Object get(Call call, int i, @Nullable ConsumerRecord<?, ?> seen) throws InterruptedException;

    static Headers headers(Call call, int i, @Nullable ConsumerRecord<?, ?> seen) {
        return seen != null ? seen.headers() : call.block(i).headers(call.index(i));
    }

    /**
     * The key or the value.
     *
     * @param shown whether filters and interceptors get the same type, so that their copy can be used
     */
    record Field(boolean key, Decoder decoder, boolean shown) implements Argument {

        @Override
        public @Nullable Object get(Call call, int i, @Nullable ConsumerRecord<?, ?> seen) throws InterruptedException {
            if (seen != null && shown) {
                return key ? seen.key() : seen.value();
            }
            return decoder.decode(call.block(i), call.index(i));
        }
    }

    /** A {@code ConsumerRecord}. */
    record Whole(Argument key, Argument value) implements Argument {

        @Override
        public Object get(Call call, int i, @Nullable ConsumerRecord<?, ?> seen) throws InterruptedException {
            return PartlyReadRecord.of(
                    call.block(i),
                    call.index(i),
                    key.get(call, i, seen),
                    value.get(call, i, seen),
                    headers(call, i, seen));
        }
    }

    /** A part of a {@code ConsumerRecord} that fails the record only if the listener asks for it. */
    record FailingWhenAskedFor(Argument source) implements Argument {

        @Override
        public @Nullable Object get(Call call, int i, @Nullable ConsumerRecord<?, ?> seen) throws InterruptedException {
            try {
                return source.get(call, i, seen);
            } catch (UnbindableRecordException e) {
                return new PartlyReadRecord.Unreadable(e);
            }
        }
    }

    /** Refuses null. */
    record Required(Argument source, RecordPart part) implements Argument {

        @Override
        public Object get(Call call, int i, @Nullable ConsumerRecord<?, ?> seen) throws InterruptedException {
            Object value = source.get(call, i, seen);
            if (value == null) {
                throw part.unbindable(
                        absence(call, i) + ", which the parameter does not allow: make it @Nullable or an Optional",
                        null);
            }
            return value;
        }

        private String absence(Call call, int i) {
            if (!part.equals(RecordPart.VALUE)) {
                return "is missing";
            }
            return call.block(i).valueLength(call.index(i)) < 0 ? "is null (a tombstone)" : "reads as null";
        }
    }

    /** An {@code Optional}. */
    record Wrapped(Argument source) implements Argument {

        @Override
        public Object get(Call call, int i, @Nullable ConsumerRecord<?, ?> seen) throws InterruptedException {
            return Optional.ofNullable(source.get(call, i, seen));
        }
    }

    /** Passes what is not null through a check, which throws. */
    record Checked(Argument source, Consumer<Object> check) implements Argument {

        @Override
        public @Nullable Object get(Call call, int i, @Nullable ConsumerRecord<?, ?> seen) throws InterruptedException {
            Object value = source.get(call, i, seen);
            if (value != null) {
                check.accept(value);
            }
            return value;
        }
    }
}
