package io.penstock.autoconfigure.internal.binding;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.autoconfigure.internal.springkafka.HeaderNames;
import io.penstock.autoconfigure.internal.springkafka.MessagingParameters;
import io.penstock.container.ListenerConfigurationException;
import io.penstock.listener.UnbindableRecordException;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Builds the arguments of one listener's header parameters. */
final class HeaderArguments {

    private static final String DEAD_LETTER_ATTEMPTS = "penstock_dlt-attempts";
    private static final String USE_OUR_HEADER = "import io.penstock.annotation.Header in place of spring-messaging's";

    private final BytesReaders readers;
    private final AttributeValues attributes;
    private final String groupId;

    HeaderArguments(BytesReaders readers, AttributeValues attributes, String groupId) {
        this.readers = readers;
        this.attributes = attributes;
        this.groupId = groupId;
    }

    Argument of(String name, DeclaredParameter declared) {
        RecordPart part = RecordPart.header(name);
        HeaderConversion conversion =
                new HeaderConversion(part, declared, readers.plain(part, declared.type()), readers.conversions());
        Optional<HeaderNames.Metadata> metadata = HeaderNames.metadata(name, groupId);
        if (metadata.isPresent()) {
            HeaderNames.Metadata fact = metadata.get();
            if (fact.isNumber()) {
                checkConverts(1L, conversion, "The number in " + name);
            }
            return (call, i, seen) -> conversion.convert(fact.read().apply(call.info(i)));
        }
        boolean mayBeMapped = readers.hasJackson() && !BytesReaders.isBytes(declared.boxed());
        return new HeaderArgument(
                part,
                new HeaderArgument.Name(name),
                unmapped(name, conversion),
                mayBeMapped ? JsonReader.mappedHeader(name, declared.type()) : null,
                conversion,
                fallback(conversion));
    }

    /** Reads a header whose form the record does not state. */
    private BytesReader unmapped(String name, HeaderConversion conversion) {
        RecordPart part = conversion.part();
        DeclaredParameter declared = conversion.declared();
        Optional<Class<?>> stored =
                name.equals(DEAD_LETTER_ATTEMPTS) ? Optional.of(Integer.class) : HeaderNames.binaryType(name);
        if (stored.isPresent() && !BytesReaders.isBytes(declared.boxed())) {
            BinaryReader number = BinaryReader.of(part, stored.get(), "take a byte[]");
            return (data, start, length) -> conversion.convert(number.read(data, start, length));
        }
        if (!declared.binary() && MessagingParameters.readsAsBinary(declared.merged(), declared.boxed())) {
            return refusingDigits(BinaryReader.of(part, declared.boxed(), USE_OUR_HEADER));
        }
        return declared.binary() ? readers.of(part, declared) : conversion.text();
    }

    /** The two annotations named Header are easily confused, and that must never turn 1234 into 825373492. */
    private static BytesReader refusingDigits(BinaryReader binary) {
        return (data, start, length) -> {
            Object number = binary.read(data, start, length);
            if (new String(data, start, length, UTF_8).matches("\\s*\"?[+-]?[0-9]+\"?\\s*")) {
                throw binary.part()
                        .unbindable(
                                "could be text or binary. If it is binary, mark the type @Binary; if it is text, "
                                        + USE_OUR_HEADER,
                                null);
            }
            return number;
        };
    }

    private @Nullable Supplier<@Nullable Object> fallback(HeaderConversion conversion) {
        DeclaredParameter declared = conversion.declared();
        Optional<String> written = MessagingParameters.defaultValue(
                declared.merged(), declared.type().toClass());
        if (written.isEmpty()) {
            return null;
        }
        String text = attributes.withoutPlaceholders(written.get());
        Optional<Supplier<@Nullable Object>> expression = attributes.expression(text);
        if (expression.isEmpty()) {
            checkConverts(text, conversion, "Its defaultValue, '" + written.get() + "',");
            return () -> conversion.convert(text);
        }
        // The expression is evaluated for each record, because it may make an id or read the clock.
        return () -> conversion.convert(expression.get().get());
    }

    private static void checkConverts(Object value, HeaderConversion conversion, String what) {
        try {
            conversion.convert(value);
        } catch (UnbindableRecordException e) {
            DeclaredParameter declared = conversion.declared();
            throw new ListenerConfigurationException(
                    declared.label() + " cannot be bound. " + what + " is no " + declared.type() + ".",
                    "Change the parameter's type or its annotation.",
                    e);
        }
    }
}
