package io.penstock.internal.support;

import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Makes text from outside fit for a log line or a response, where a line break in it could pass for a new entry. */
public final class OneLine {

    /** Control characters (U+0085 is one), Unicode's line and paragraph separators, and what reorders displayed text. */
    private static final Pattern BREAKS =
            Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}\\x{202A}-\\x{202E}\\x{2066}-\\x{2069}]+");

    private static final String ELLIPSIS = "...";

    private OneLine() {}

    /** The value's text, with one space for each run of line breaks and other control characters. */
    public static String of(@Nullable Object value) {
        return BREAKS.matcher(String.valueOf(value)).replaceAll(" ");
    }

    /** As the other {@code of}, and no longer than {@code maxChars}. */
    public static String of(@Nullable Object value, int maxChars) {
        return of(cut(String.valueOf(value), maxChars));
    }

    /** Only shortens the text, for a place that may hold several lines. The dots at the end count toward the limit. */
    public static String cut(String text, int maxChars) {
        if (text.length() <= maxChars) {
            return text;
        }
        int end = Math.max(0, maxChars - ELLIPSIS.length());
        boolean splitsAPair = end > 0 && Character.isHighSurrogate(text.charAt(end - 1));
        return text.substring(0, splitsAPair ? end - 1 : end) + ELLIPSIS;
    }
}
