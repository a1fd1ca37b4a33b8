package io.penstock.autoconfigure.internal.binding;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.jspecify.annotations.Nullable;
import org.springframework.core.convert.ConversionException;
import org.springframework.core.convert.ConversionService;
import org.springframework.core.convert.TypeDescriptor;

/** Converts what stands for a header, such as its default or the record's offset, to the parameter's type. */
record HeaderConversion(RecordPart part, DeclaredParameter declared, BytesReader text, ConversionService conversions) {

    @Nullable
    Object convert(@Nullable Object value) {
        Class<?> wanted = declared.boxed();
        if (value == null || wanted.isInstance(value)) {
            return value;
        }
        // A number is converted from its text so that one that does not fit is refused. Spring would drop its fraction.
        if (value instanceof CharSequence || (value instanceof Number && !ScalarReader.isTime(wanted))) {
            return text.read(value.toString().getBytes(UTF_8));
        }
        try {
            return conversions.convert(value, new TypeDescriptor(declared.type(), null, null));
        } catch (ConversionException e) {
            throw part.unbindable(
                    "is a %s, which does not convert to %s"
                            .formatted(value.getClass().getSimpleName(), wanted.getSimpleName()),
                    e);
        }
    }
}
