package io.penstock.autoconfigure.internal.binding;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.container.ListenerConfigurationException;
import io.penstock.listener.RecordInfo;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.core.ResolvableType;
import org.springframework.messaging.handler.annotation.ValueConstants;
import org.springframework.util.ClassUtils;

/** Builds the arguments for one listener's signature. */
final class Arguments {

    private final ApplicationContext context;
    private final Signature signature;
    private final Decoders decoders;
    private final Map<String, Decoder> decoderByType = new HashMap<>();

    /** The names by which spring-kafka's listeners ask for a record's metadata, as if it were in headers. */
    private final Map<String, Function<RecordInfo, Object>> metadata;

    Arguments(ApplicationContext context, Signature signature, Decoders decoders, String groupId) {
        this.context = context;
        this.signature = signature;
        this.decoders = decoders;
        this.metadata = Map.of(
                "kafka_receivedTopic", RecordInfo::topic,
                "kafka_receivedPartitionId", RecordInfo::partition,
                "kafka_offset", RecordInfo::offset,
                "kafka_receivedTimestamp", RecordInfo::timestamp,
                "kafka_timestampType", info -> info.timestampType().name(),
                "kafka_deliveryAttempt", RecordInfo::attempt,
                "kafka_groupId", info -> groupId);
    }

    List<CallArgument> build() {
        return signature.slots().stream().map(this::forCall).toList();
    }

    /** Decodes as the listener's own parameter would. */
    Decoder decoder(Part part) {
        return decoder(part, signature.typeOf(part));
    }

    private CallArgument forCall(Signature.Slot slot) {
        Declared declared = slot.declared();
        Argument argument = switch (slot.role()) {
            case VALUE -> optional(Part.VALUE, declared, inner -> field(Part.VALUE, inner));
            case KEY -> optional(Part.KEY, declared, inner -> field(Part.KEY, inner));
            case HEADER -> optional(Part.header(slot.header()), declared, inner -> header(slot.header(), inner));
            case RECORD ->
                new Argument.Whole(field(Part.KEY, declared.argument(0)), field(Part.VALUE, declared.argument(1)));
            case HEADERS -> Argument::headers;
            case INFO -> (call, i, seen) -> call.info(i);
            case ACKNOWLEDGMENT -> (call, i, seen) -> call.acknowledgment();
        };
        return signature.batch() && slot.role() != Signature.Role.ACKNOWLEDGMENT
                ? new CallArgument.Each(argument)
                : new CallArgument.Single(argument);
    }

    /** Adds what happens when the part is absent. */
    private static Argument optional(Part part, Declared declared, Function<Declared, Argument> source) {
        if (declared.is(Optional.class)) {
            return new Argument.Wrapped(source.apply(declared.argument(0)));
        }
        boolean notRequired = Stream.of("Header", "Payload")
                .flatMap(name -> declared.annotation(Signature.MESSAGING + name).stream())
                .anyMatch(annotation -> !annotation.getBoolean("required"));
        boolean takesNull = (declared.nullable() || notRequired)
                && !declared.type().toClass().isPrimitive();
        return takesNull ? source.apply(declared) : new Argument.Required(source.apply(declared), part);
    }

    private Argument field(Part part, Declared declared) {
        boolean shown = declared.type().toString().equals(signature.typeOf(part).toString());
        Argument field = new Argument.Field(part.isKey(), decoder(part, declared.type()), shown);
        Optional<Class<?>[]> groups = declared.annotation("org.springframework.validation.annotation.Validated")
                .map(validated -> validated.getClassArray("value"))
                .or(() -> declared.annotation("jakarta.validation.Valid").map(valid -> new Class<?>[0]));
        if (groups.isEmpty()) {
            return field;
        }
        if (!ClassUtils.isPresent("jakarta.validation.Validator", context.getClassLoader())) {
            throw new ListenerConfigurationException(
                    declared.label() + " asks for validation, but Bean Validation is not on the class path.",
                    "Add spring-boot-starter-validation.");
        }
        return new Argument.Checked(field, new Validation(context, part, groups.get()));
    }

    private Decoder decoder(Part part, ResolvableType type) {
        return decoderByType.computeIfAbsent(part.name() + " " + type, unused -> decoders.of(part, type));
    }

    private Argument header(String name, Declared declared) {
        BytesReader reader = decoders.readers().of(Part.header(name), declared.type());
        Function<RecordInfo, Object> fact = metadata.get(name);
        if (fact == null) {
            return new Argument.OneHeader(name, reader, defaultValue(declared));
        }
        Class<?> wanted = ClassUtils.resolvePrimitiveIfNecessary(declared.type().toClass());
        return (call, i, seen) -> {
            Object value = fact.apply(call.info(i));
            if (wanted.isInstance(value)) {
                return value;
            }
            byte[] text = value.toString().getBytes(UTF_8);
            return reader.read(text, 0, text.length);
        };
    }

    private @Nullable String defaultValue(Declared declared) {
        return declared.annotation(Signature.MESSAGING + "Header")
                .map(header -> header.getString("defaultValue"))
                // A constant, so this does not link to spring-messaging.
                .filter(text -> !text.equals(ValueConstants.DEFAULT_NONE))
                .map(context.getEnvironment()::resolvePlaceholders)
                .orElse(null);
    }
}
