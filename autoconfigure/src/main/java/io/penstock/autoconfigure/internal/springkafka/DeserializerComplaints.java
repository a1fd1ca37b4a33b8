package io.penstock.autoconfigure.internal.springkafka;

import io.penstock.internal.support.Causes;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What spring-kafka's deserializers say of a record that they can never read. They throw exceptions of general types,
 * which only the message tells from passing trouble.
 */
public final class DeserializerComplaints {

    /** A header's content is repeated only if it has the form of a class's full name. */
    private static final String CLASS_NAME = "(?:([\\w$]{1,80}+(?:\\.[\\w$]{1,80}+){1,20}+)[\\]'])?";

    /** @param reason with a place for what the pattern's group matched, if it has one */
    private record Complaint(Pattern message, String reason) {

        Complaint(String message, String reason) {
            this(Pattern.compile(message, Pattern.DOTALL), reason);
        }

        Optional<String> explain(String text) {
            Matcher matcher = message.matcher(text);
            if (!matcher.lookingAt()) {
                return Optional.empty();
            }
            boolean named = matcher.groupCount() > 0 && matcher.group(1) != null;
            return Optional.of(reason.formatted(named ? matcher.group(1) : "a class"));
        }
    }

    private static final List<Complaint> KNOWN = List.of(
            new Complaint(
                    "The class '" + CLASS_NAME + ".* is not in the trusted packages",
                    "its type header names %s, whose package is not trusted; add that to"
                            + " spring.json.trusted.packages, or map the name in spring.json.type.mapping"),
            new Complaint(
                    "failed to resolve class name\\. Class not found \\[" + CLASS_NAME,
                    "its type header names %s, which this application does not have; map the name in"
                            + " spring.json.type.mapping, or set spring.json.use.type.headers to false"),
            new Complaint(
                    "No type information in headers",
                    "it has no type header; set spring.json.value.default.type or spring.json.key.default.type"),
            new Complaint(
                    "failed to convert Message content\\. Could not resolve __",
                    "its type header names a collection, and the header for its elements is missing"),
            new Complaint(
                    "No 'spring\\.kafka\\.[a-z.]*selector' header present",
                    "the header that selects a deserializer is missing"));

    private DeserializerComplaints() {}

    /** The reason in our own words, if the error is such a complaint. */
    public static Optional<String> explain(Throwable error) {
        return Causes.chain(error).stream()
                .flatMap(cause -> KNOWN.stream().flatMap(known -> known.explain(Causes.message(cause)).stream()))
                .findFirst()
                .or(() -> Causes.find(error, IllegalStateException.class)
                        .filter(DeserializerComplaints::isValidatorsVerdict)
                        .map(verdict -> "the validator in spring.deserializer.validator.class rejects it"));
    }

    private static boolean isValidatorsVerdict(Throwable error) {
        StackTraceElement[] frames = error.getStackTrace();
        return frames.length > 0
                && frames[0].getClassName().equals("org.springframework.validation.Errors")
                && frames[0].getMethodName().equals("failOnError");
    }
}
