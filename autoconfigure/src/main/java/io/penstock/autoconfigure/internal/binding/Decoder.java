package io.penstock.autoconfigure.internal.binding;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.autoconfigure.internal.springkafka.DeserializerClasses;
import io.penstock.internal.record.RecordBlock;
import io.penstock.internal.support.Causes;
import io.penstock.listener.UnbindableRecordException;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.Deserializer;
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
    record Deserializing(
            RecordPart part,
            SerdeInstances<Deserializer<?>> deserializers,
            Class<?> wanted,
            Supplier<BytesReader> reader)
            implements Decoder {

        @Override
        public @Nullable Object decode(RecordBlock block, int index) throws InterruptedException {
            byte[] bytes = part.isKey() ? block.key(index) : block.value(index);
            if (bytes == null) {
                return null;
            }
            Object result;
            try {
                result = deserialize(block.partition().topic(), block.headers(index), bytes);
            } catch (Throwable e) {
                // Kotlin and Lombok let a deserializer throw checked exceptions that it does not declare.
                Optional<UnbindableRecordException> certain = Causes.find(e, UnbindableRecordException.class);
                if (certain.isPresent()) {
                    throw certain.get();
                }
                if (DecodingFaults.isBadBytes(e)) {
                    throw refusal(e, bytes);
                }
                throw e;
            }
            return result == null || wanted.isInstance(result)
                    ? result
                    : reader.get().read(bytesOf(result));
        }

        private @Nullable Object deserialize(String topic, Headers headers, byte[] bytes) throws InterruptedException {
            Deserializer<?> deserializer = deserializers.take();
            try {
                Object result = deserializer.deserialize(topic, headers, bytes);
                if (result == null) {
                    DeserializerClasses.throwReportedFailure(headers);
                }
                return result;
            } finally {
                deserializers.giveBack(deserializer);
            }
        }

        private UnbindableRecordException refusal(Throwable error, byte[] bytes) {
            // Another deserializer may well be the right one for the format that the bytes are in.
            Optional<String> mismatch = DeserializerClasses.readsJson(deserializers.name())
                    ? FormatHints.name(part, wanted, bytes, 0, bytes.length)
                    : Optional.empty();
            return part.unbindable(
                    "was refused by " + deserializers.name() + " with " + DecodingFaults.describe(error)
                            + mismatch.map(format -> "; " + format).orElse(""),
                    error);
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
