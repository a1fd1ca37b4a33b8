package io.penstock.autoconfigure.internal.binding;

import io.penstock.internal.support.Causes;
import io.penstock.internal.support.OneLine;
import java.time.DateTimeException;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import tools.jackson.core.JacksonException;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.core.exc.InputCoercionException;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.exc.StreamReadException;
import tools.jackson.core.exc.UnexpectedEndOfInputException;
import tools.jackson.databind.exc.InvalidTypeIdException;
import tools.jackson.databind.exc.MismatchedInputException;
import tools.jackson.databind.exc.UnrecognizedPropertyException;
import tools.jackson.databind.exc.ValueInstantiationException;

/** Says why Jackson refused a document, and where, without quoting it. */
final class JsonComplaints {

    private static final int MAX_PATH_LENGTH = 300;

    /** The end of a complaint about one character, which is Jackson's text alone. */
    private static final Pattern EXPECTATION = Pattern.compile("Unexpected character .*: (was expecting .*)");

    private JsonComplaints() {}

    /** Why and where, for one of Jackson's exceptions. */
    static String explain(Throwable failure) {
        JacksonException e = (JacksonException) failure;
        return why(e) + where(e);
    }

    /** Only where, for one of Jackson's exceptions. */
    static String place(Throwable failure) {
        return where((JacksonException) failure);
    }

    /** Words the reason anew, because Jackson's messages quote the document, which must not reach logs. */
    private static String why(JacksonException e) {
        List<Throwable> causes = Causes.chain(e);
        Throwable root = causes.get(causes.size() - 1);
        if (root instanceof UnexpectedEndOfInputException) {
            return "the JSON breaks off";
        }
        if (root instanceof StreamConstraintsException limit) {
            return limit.getOriginalMessage();
        }
        if (root instanceof InputCoercionException) {
            return "a number is out of range";
        }
        if (root instanceof StreamReadException syntax) {
            return whyNotJson(syntax.getOriginalMessage());
        }
        if (root instanceof DateTimeException) {
            return "a date or time is not in the form that the mapper reads, by default ISO 8601";
        }
        if (e instanceof UnrecognizedPropertyException) {
            return "the mapper refuses an unknown field";
        }
        if (e instanceof InvalidTypeIdException id) {
            return id.getTypeId() == null ? "the type id is missing" : "the type id is unknown";
        }
        if (e instanceof ValueInstantiationException) {
            return "a constructor threw " + root.getClass().getSimpleName();
        }
        if (e instanceof MismatchedInputException mismatch) {
            String message = e.getOriginalMessage();
            if (message.startsWith("Trailing token")) {
                return "more follows the first JSON value";
            }
            if (message.startsWith("No content")) {
                return "there is only white space";
            }
            if (message.startsWith("Missing") || message.startsWith("Cannot map `null`")) {
                return "a required value is missing or null";
            }
            Class<?> wanted = mismatch.getTargetType();
            return "the JSON does not fit" + (wanted == null ? "" : " the type " + wanted.getSimpleName());
        }
        return "reading it threw " + root.getClass().getSimpleName();
    }

    private static String whyNotJson(String message) {
        if (message.startsWith("Invalid UTF-8")) {
            return "it is not valid UTF-8";
        }
        Matcher expectation = EXPECTATION.matcher(message);
        return "it is not valid JSON" + (expectation.matches() ? "; the parser " + expectation.group(1) : "");
    }

    /** A map's keys are part of the payload, so they are not shown. */
    private static String step(JacksonException.Reference step) {
        if (step.getPropertyName() == null) {
            return "[" + step.getIndex() + "]";
        }
        return step.from() instanceof Map ? ".*" : "." + step.getPropertyName();
    }

    static String where(JacksonException e) {
        String path = e.getPath().stream().map(JsonComplaints::step).collect(Collectors.joining());
        TokenStreamLocation at = e.getLocation();
        return (path.isEmpty() ? "" : " at $" + OneLine.of(path, MAX_PATH_LENGTH))
                + (at == null || at.getLineNr() < 1
                        ? ""
                        : " (line " + at.getLineNr() + ", column " + at.getColumnNr() + ")");
    }
}
