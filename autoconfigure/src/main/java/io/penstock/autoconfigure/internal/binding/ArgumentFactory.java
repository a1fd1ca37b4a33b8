package io.penstock.autoconfigure.internal.binding;

import io.penstock.autoconfigure.internal.springkafka.MessagingParameters;
import io.penstock.container.ListenerConfigurationException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.springframework.context.ApplicationContext;
import org.springframework.util.ClassUtils;

/** Builds the arguments for one listener's signature. */
final class ArgumentFactory {

    private final ApplicationContext context;
    private final ListenerSignature signature;
    private final DecoderFactory decoders;
    private final HeaderArguments headers;
    private final Map<String, Decoder> decoderByForm = new HashMap<>();

    ArgumentFactory(
            ApplicationContext context, ListenerSignature signature, DecoderFactory decoders, HeaderArguments headers) {
        this.context = context;
        this.signature = signature;
        this.decoders = decoders;
        this.headers = headers;
    }

    List<CallArgument> build() {
        return signature.slots().stream().map(this::forCall).toList();
    }

    /** Decodes as the listener's own parameter would. */
    Decoder decoder(RecordPart part) {
        return decoder(part, signature.declared(part));
    }

    private CallArgument forCall(ListenerSignature.Slot slot) {
        DeclaredParameter declared = slot.declared();
        RecordPart header = RecordPart.header(slot.header());
        Argument argument = switch (slot.role()) {
            case VALUE -> optional(RecordPart.VALUE, declared, inner -> field(RecordPart.VALUE, inner));
            case KEY -> optional(RecordPart.KEY, declared, inner -> field(RecordPart.KEY, inner));
            case HEADER ->
                optional(header, declared, inner -> validated(header, inner, headers.of(slot.header(), inner)));
            case RECORD ->
                new Argument.Whole(
                        inRecord(RecordPart.KEY, declared.argument(0)),
                        inRecord(RecordPart.VALUE, declared.argument(1)));
            case HEADERS -> Argument::headers;
            case INFO -> (call, i, seen) -> call.info(i);
            case ACKNOWLEDGMENT -> (call, i, seen) -> call.acknowledgment();
        };
        return signature.batch() && slot.role() != ListenerSignature.Role.ACKNOWLEDGMENT
                ? new CallArgument.Each(argument)
                : new CallArgument.Single(argument);
    }

    /** Adds what happens when the part is absent. */
    private Argument optional(
            RecordPart part, DeclaredParameter declared, Function<DeclaredParameter, Argument> source) {
        if (declared.is(Optional.class)) {
            return new Argument.Wrapped(source.apply(declared.argument(0)));
        }
        boolean mayBeAbsent = declared.nullable()
                || MessagingParameters.isOptional(declared.merged(), signature.batch() && part.isKey());
        boolean takesNull = mayBeAbsent && !declared.type().toClass().isPrimitive();
        return takesNull ? source.apply(declared) : new Argument.Required(source.apply(declared), part);
    }

    /** A {@code ConsumerRecord} must give both parts a type, and text is what people write for one that they ignore. */
    private Argument inRecord(RecordPart part, DeclaredParameter declared) {
        Argument field = field(part, declared);
        boolean isPlainText =
                BytesReaders.isText(declared.boxed()) && decoder(part, declared) instanceof Decoder.Direct;
        return isPlainText ? new Argument.FailingWhenAskedFor(field) : field;
    }

    private Argument field(RecordPart part, DeclaredParameter declared) {
        boolean shown = declared.form().equals(signature.declared(part).form());
        return validated(part, declared, new Argument.Field(part.isKey(), decoder(part, declared), shown));
    }

    private Argument validated(RecordPart part, DeclaredParameter declared, Argument source) {
        DeclaredParameter content = declared.content();
        Optional<Class<?>[]> groups = content.annotation("org.springframework.validation.annotation.Validated")
                .map(validated -> validated.getClassArray("value"))
                .or(() -> content.annotation("jakarta.validation.Valid").map(valid -> new Class<?>[0]));
        if (groups.isEmpty()) {
            return source;
        }
        if (!ClassUtils.isPresent("jakarta.validation.Validator", context.getClassLoader())) {
            throw new ListenerConfigurationException(
                    declared.label() + " asks for validation, but Bean Validation is not on the class path.",
                    "Add spring-boot-starter-validation.");
        }
        return new Argument.Checked(source, new PayloadValidation(context, part, groups.get()));
    }

    private Decoder decoder(RecordPart part, DeclaredParameter declared) {
        return decoderByForm.computeIfAbsent(
                part.name() + " " + declared.form(), unused -> decoders.of(part, declared));
    }
}
