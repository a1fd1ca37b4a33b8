package io.penstock.autoconfigure.internal.binding;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.time.Instant;
import java.time.Period;
import java.time.Year;
import java.time.temporal.Temporal;
import java.util.Date;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.core.convert.ConversionException;
import org.springframework.core.convert.ConversionService;

/**
 * Reads text that holds one number, id, date or the like. Spring converts it, but would also make 11 of "1 1", complete
 * half a UUID, and pick an order for 01/02/24 and a unit for 1700000000. So the text must have its type's form first.
 */
record ScalarReader(RecordPart part, Class<?> type, Form form, ConversionService conversions) implements BytesReader {

    private static final String BYTE_ORDER_MARK = "\uFEFF";

    /** Jackson's limit for a number. Parsing a longer one takes time that grows with the square of its length. */
    private static final int MAX_NUMBER_LENGTH = 1000;

    enum Form {
        NUMBER("[+-]?(([0-9]++\\.?+[0-9]*+|\\.[0-9]++)([eE][+-]?[0-9]++)?|NaN|Infinity)", ""),
        ID("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}", ""),
        TIME(
                "([0-9]{4}-[0-9]{2}|[0-9]{2}:|[A-Z][a-z]{2}, )\\p{Print}*+",
                ": write it in ISO 8601, or take a long or a String and convert that"),
        TIME_SPAN(
                "[+-]?[Pp]\\p{Graph}++",
                ": write it in ISO 8601, such as PT5S or P3D, or take a long or a String and convert that"),
        OTHER("[^\\p{Cc}\uFFFD]*+", "");

        @SuppressWarnings("ImmutableEnumChecker") // A Pattern is immutable.
        private final Pattern pattern;

        private final String advice;

        Form(String pattern, String advice) {
            this.pattern = Pattern.compile(pattern);
            this.advice = advice;
        }

        static Form of(Class<?> type) {
            if (Number.class.isAssignableFrom(type)) {
                return NUMBER;
            }
            if (isTime(type)) {
                return TIME;
            }
            if (isTimeSpan(type)) {
                return TIME_SPAN;
            }
            return type == UUID.class ? ID : OTHER;
        }

        boolean fits(String text) {
            return (this != NUMBER || text.length() <= MAX_NUMBER_LENGTH)
                    && pattern.matcher(text).matches();
        }
    }

    ScalarReader(RecordPart part, Class<?> type, ConversionService conversions) {
        this(part, type, Form.of(type), conversions);
    }

    static boolean isTime(Class<?> type) {
        return (Temporal.class.isAssignableFrom(type) && type != Year.class) || Date.class.isAssignableFrom(type);
    }

    static boolean isTimeSpan(Class<?> type) {
        return type == Duration.class || type == Period.class;
    }

    @Override
    public @Nullable Object read(byte[] data, int start, int length) {
        String text = bare(new String(data, start, length, UTF_8));
        if (text.isEmpty()) {
            return null;
        }
        ConversionException refusal = null;
        try {
            if (form.fits(text)) {
                return convert(text);
            }
        } catch (ConversionException e) {
            refusal = e;
        }
        throw part.unbindable(
                "is not the text of a " + type.getSimpleName()
                        + FormatHints.name(part, type, data, start, length)
                                .map(mismatch -> ": " + mismatch)
                                .orElse(form.advice),
                refusal);
    }

    private @Nullable Object convert(String text) {
        // Date's own parser does not know ISO 8601.
        return conversions.convert(type == Date.class ? conversions.convert(text, Instant.class) : text, type);
    }

    /** White space, a byte order mark and one pair of quotes change nothing. */
    private static String bare(String written) {
        String text = (written.startsWith(BYTE_ORDER_MARK) ? written.substring(1) : written).strip();
        boolean quoted = text.length() >= 2 && text.startsWith("\"") && text.endsWith("\"");
        return quoted ? text.substring(1, text.length() - 1).strip() : text;
    }
}
