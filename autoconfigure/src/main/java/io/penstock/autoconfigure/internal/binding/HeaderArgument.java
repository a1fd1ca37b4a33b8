package io.penstock.autoconfigure.internal.binding;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.autoconfigure.internal.springkafka.HeaderNames;
import io.penstock.autoconfigure.internal.springkafka.MappedHeader;
import io.penstock.internal.dispatch.Call;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * The last header of a name.
 *
 * @param reader for a header whose form the record does not state
 * @param mapped for a header that the record lists as JSON; null if the parameter takes bytes as they are
 * @param conversion gives what {@code mapped} reads the parameter's type
 * @param fallback for a header that is missing or holds nothing
 */
record HeaderArgument(
        RecordPart part,
        Name name,
        BytesReader reader,
        @Nullable MappedHeader mapped,
        HeaderConversion conversion,
        @Nullable Supplier<@Nullable Object> fallback)
        implements Argument {

    private static final Name LISTED_TYPES = new Name(HeaderNames.JSON_TYPES);

    /** A header's name, also as the bytes that a block is searched for. */
    record Name(String text, Bytes encoded) {

        Name(String text) {
            this(text, Bytes.wrap(text.getBytes(UTF_8)));
        }

        byte @Nullable [] lastIn(Call call, int i, @Nullable ConsumerRecord<?, ?> seen) {
            if (seen == null) {
                return call.block(i).lastHeader(call.index(i), encoded.get());
            }
            Header header = seen.headers().lastHeader(text);
            return header == null ? null : header.value();
        }
    }

    @Override
    public @Nullable Object get(Call call, int i, @Nullable ConsumerRecord<?, ?> seen) {
        byte[] bytes = name.lastIn(call, i, seen);
        Object value = null;
        if (bytes != null) {
            String type = mapped == null ? null : mapped.typeIn(LISTED_TYPES.lastIn(call, i, seen));
            value = mapped == null || type == null ? reader.read(bytes) : readMapped(mapped, type, bytes);
        }
        return value == null && fallback != null ? fallback.get() : value;
    }

    private @Nullable Object readMapped(MappedHeader header, String type, byte[] bytes) {
        String text = new TextReader(part).read(bytes, 0, bytes.length);
        Object value;
        try {
            value = header.read(type, text);
        } catch (RuntimeException e) {
            throw part.unbindable(
                    "is listed in %s, but cannot be read as that JSON: %s"
                            .formatted(HeaderNames.JSON_TYPES, DecodingFaults.describe(e)),
                    e);
        }
        return "".equals(value) && fallback != null ? null : conversion.convert(value);
    }
}
