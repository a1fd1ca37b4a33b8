package io.penstock.autoconfigure.internal.binding;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;

/** Reads UTF-8. Other bytes are refused, since replacing them would change a name or make two keys one. */
record TextReader(RecordPart part) implements BytesReader {

    private static final char REPLACEMENT = '\uFFFD';

    @Override
    public String read(byte[] data, int start, int length) {
        String text = new String(data, start, length, UTF_8);
        // The strict decoder is slower, so it runs only where the quick one may have replaced something.
        if (text.indexOf(REPLACEMENT) >= 0) {
            try {
                UTF_8.newDecoder().decode(ByteBuffer.wrap(data, start, length));
            } catch (CharacterCodingException e) {
                throw part.unbindable(
                        "is not UTF-8 text: "
                                + FormatHints.name(part, String.class, data, start, length)
                                        .orElse("take a byte[] or a @Binary number, or " + part.deserializerAdvice()),
                        e);
            }
        }
        return text;
    }
}
