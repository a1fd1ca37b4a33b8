package io.penstock.autoconfigure.internal.binding;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.internal.record.RecordBlock;
import io.penstock.listener.UnbindableRecordException;
import java.nio.ByteBuffer;
import java.util.function.Supplier;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** Makes an object of a record's key or value, or null if the record has none. */
interface Decoder {

    @Nullable
    Object decode(RecordBlock block, int index) throws InterruptedException;

    /** Reads straight from the block. */
    record Direct(boolean key, BytesReader reader) implements Decoder {

        @Override
        public @Nullable Object decode(RecordBlock block, int index) {
            int length = key ? block.keyLength(index) : block.valueLength(index);
            int start = key ? block.keyStart(index) : block.valueStart(index);
            return length < 0 ? null : reader.read(block.data(), start, length);
        }
    }

    /**
     * Runs a Kafka deserializer, and reads its result further if that is text or bytes.
     *
     * @param reader made when first needed, since most types that a deserializer returns were never meant for JSON
     */
    record Deserializing(Part part, Deserializers deserializers, Class<?> wanted, Supplier<BytesReader> reader)
            implements Decoder {

        @Override
        public @Nullable Object decode(RecordBlock block, int index) throws InterruptedException {
            byte[] bytes = part.isKey() ? block.key(index) : block.value(index);
            if (bytes == null) {
                return null;
            }
            Object result;
            try {
                result = deserializers.deserialize(block.partition().topic(), block.headers(index), bytes);
            } catch (UnbindableRecordException e) {
                throw e;
            } catch (RuntimeException e) {
                if (DecodingFaults.isBadBytes(e)) {
                    String reason = DecodingFaults.describe(e);
                    throw part.unbindable("was refused by " + deserializers.name() + " with " + reason, e);
                }
                throw e;
            }
            if (result == null || wanted.isInstance(result)) {
                return result;
            }
            byte[] inner = bytesOf(result);
            return reader.get().read(inner, 0, inner.length);
        }

        private byte[] bytesOf(Object result) {
            if (result instanceof CharSequence text) {
                return text.toString().getBytes(UTF_8);
            }
            if (result instanceof byte[] bytes) {
                return bytes;
            }
            if (result instanceof Bytes bytes) {
                return bytes.get();
            }
            if (result instanceof ByteBuffer buffer) {
                return Utils.toArray(buffer);
            }
            throw part.unbindable(
                    "became a %s in %s, but the listener takes a %s"
                            .formatted(result.getClass().getName(), deserializers.name(), wanted.getName()),
                    null);
        }
    }
}
