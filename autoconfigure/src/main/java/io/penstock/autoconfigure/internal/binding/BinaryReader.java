package io.penstock.autoconfigure.internal.binding;

import io.penstock.container.ListenerConfigurationException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Reads a big-endian number.
 *
 * @param ifText what a user does to have the bytes read as text, for messages
 */
record BinaryReader(RecordPart part, Class<?> type, Form form, String ifText) implements BytesReader {

    private static final int ANY_LENGTH = -1;

    private static final Map<Class<?>, Form> FORMS = Map.of(
            Byte.class, new Form(Byte.BYTES, ByteBuffer::get),
            Short.class, new Form(Short.BYTES, ByteBuffer::getShort),
            Integer.class, new Form(Integer.BYTES, ByteBuffer::getInt),
            Long.class, new Form(Long.BYTES, ByteBuffer::getLong),
            Float.class, new Form(Float.BYTES, ByteBuffer::getFloat),
            Double.class, new Form(Double.BYTES, ByteBuffer::getDouble),
            Boolean.class, new Form(1, BinaryReader::zeroOrOne),
            UUID.class, new Form(2 * Long.BYTES, bytes -> new UUID(bytes.getLong(), bytes.getLong())),
            BigInteger.class,
                    new Form(ANY_LENGTH, bytes -> new BigInteger(bytes.array(), bytes.position(), bytes.remaining())));

    /** @param read returns null for bytes that are no value of the type */
    record Form(int length, Function<ByteBuffer, @Nullable Object> read) {}

    static BinaryReader of(RecordPart part, Class<?> type, String ifText) {
        Form form = FORMS.get(type);
        if (form == null) {
            throw new ListenerConfigurationException(
                    "Its " + part.name() + " is marked @Binary, but a " + type.getSimpleName() + " has no binary form.",
                    "Put @Binary on a number, a boolean or a UUID; for other bytes, take a byte[].");
        }
        return new BinaryReader(part, type, form, ifText);
    }

    /** Whether a binary value of this type has just so many bytes. */
    static boolean hasLength(Class<?> type, int length) {
        Form form = FORMS.get(type);
        return form != null && form.length() == length;
    }

    @Override
    public Object read(byte[] data, int start, int length) {
        boolean fits = form.length() == ANY_LENGTH ? length > 0 : length == form.length();
        Object value = fits ? form.read().apply(ByteBuffer.wrap(data, start, length)) : null;
        if (value == null) {
            String sizes =
                    fits || length == 0 ? "" : ", which has %d bytes and not %d".formatted(form.length(), length);
            throw part.unbindable("is no binary " + type.getSimpleName() + sizes + ". If it is text, " + ifText, null);
        }
        return value;
    }

    private static @Nullable Object zeroOrOne(ByteBuffer bytes) {
        return switch (bytes.get()) {
            case 0 -> false;
            case 1 -> true;
            default -> null;
        };
    }
}
