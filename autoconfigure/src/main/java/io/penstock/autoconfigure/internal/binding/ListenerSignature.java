package io.penstock.autoconfigure.internal.binding;

import io.penstock.annotation.Header;
import io.penstock.annotation.Key;
import io.penstock.autoconfigure.internal.springkafka.HeaderNames;
import io.penstock.autoconfigure.internal.springkafka.MessagingParameters;
import io.penstock.container.ListenerConfigurationException;
import io.penstock.listener.Acknowledgment;
import io.penstock.listener.RecordInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Headers;
import org.springframework.core.ResolvableType;

/**
 * What each parameter of a listener stands for.
 *
 * @param batch whether the listener takes lists, in which case a slot describes one element
 */
record ListenerSignature(List<Slot> slots, boolean batch) {

    enum Role {
        VALUE,
        RECORD,
        KEY,
        HEADER,
        HEADERS,
        INFO,
        ACKNOWLEDGMENT
    }

    /** @param header the header's name, for that role */
    record Slot(Role role, DeclaredParameter declared, String header) {}

    static ListenerSignature of(List<DeclaredParameter> parameters, AttributeValues attributes) {
        boolean batch = parameters.stream()
                .anyMatch(parameter ->
                        parameter.is(List.class) && writtenHeaderName(parameter).isEmpty() && !hasKeyMark(parameter));
        List<Slot> slots = new ArrayList<>();
        for (DeclaredParameter parameter : parameters) {
            checkHasAMeaning(parameter);
            if (parameter.is(Acknowledgment.class)) {
                slots.add(new Slot(Role.ACKNOWLEDGMENT, parameter, ""));
            } else if (!batch) {
                slots.add(slot(parameter, attributes));
            } else if (parameter.is(List.class)) {
                checkHasAMeaning(parameter.argument(0));
                slots.add(slot(parameter.argument(0), attributes));
            } else {
                throw new ListenerConfigurationException(
                        parameter.label() + " is for one record, but the listener takes batches.",
                        "Make it a List too, or take a List<ConsumerRecord<K, V>>. For one record that holds a JSON"
                                + " array, take an array in place of the List.");
            }
        }
        List<String> values = slots.stream()
                .filter(slot -> slot.role() == Role.VALUE)
                .map(slot -> slot.declared().label())
                .toList();
        if (values.size() > 1) {
            throw new ListenerConfigurationException(
                    String.join(" and ", values) + " would each take the record's value.",
                    "Keep one, and mark the others with @Key or @Header.");
        }
        if (slots.stream().allMatch(slot -> slot.role() == Role.ACKNOWLEDGMENT)) {
            throw new ListenerConfigurationException(
                    "It takes nothing from the record.", "Take the value, or a ConsumerRecord.");
        }
        return new ListenerSignature(slots, batch);
    }

    boolean acknowledges() {
        return slots.stream().anyMatch(slot -> slot.role() == Role.ACKNOWLEDGMENT);
    }

    /** Whether a parameter takes the value by itself as a {@code String}. */
    boolean takesString() {
        return find(Role.VALUE).isPresent() && declared(RecordPart.VALUE).is(String.class);
    }

    /** How the listener takes the key or the value, which is also how filters see it. */
    DeclaredParameter declared(RecordPart part) {
        return find(part.isKey() ? Role.KEY : Role.VALUE)
                .map(declared -> declared.is(Optional.class) ? declared.argument(0) : declared)
                .or(() -> find(Role.RECORD).map(declared -> declared.argument(part.isKey() ? 0 : 1)))
                .orElseGet(() -> DeclaredParameter.of(ResolvableType.forClass(Object.class)));
    }

    private Optional<DeclaredParameter> find(Role role) {
        return slots.stream()
                .filter(slot -> slot.role() == role)
                .map(Slot::declared)
                .findFirst();
    }

    private static Slot slot(DeclaredParameter declared, AttributeValues attributes) {
        Optional<String> header = headerName(declared, attributes);
        if (hasKeyMark(declared) || header.filter(HeaderNames::isKey).isPresent()) {
            return new Slot(Role.KEY, declared, "");
        }
        if (header.isPresent()) {
            Optional<String> fix =
                    HeaderNames.replacement(header.get(), MessagingParameters.isHeader(declared.merged()));
            if (fix.isPresent()) {
                throw new ListenerConfigurationException(
                        declared.label() + " asks for the header " + header.get() + ", which no record has.",
                        fix.get());
            }
            return new Slot(Role.HEADER, declared, header.get());
        }
        Role role = Map.<Class<?>, Role>of(
                        ConsumerRecord.class, Role.RECORD, Headers.class, Role.HEADERS, RecordInfo.class, Role.INFO)
                .getOrDefault(declared.type().toClass(), Role.VALUE);
        return new Slot(role, declared, "");
    }

    private static boolean hasKeyMark(DeclaredParameter declared) {
        return declared.merged().isPresent(Key.class);
    }

    private static Optional<String> writtenHeaderName(DeclaredParameter declared) {
        return declared.merged()
                .get(Header.class)
                .getValue("value", String.class)
                .or(() -> MessagingParameters.headerName(declared.merged()));
    }

    private static Optional<String> headerName(DeclaredParameter declared, AttributeValues attributes) {
        return writtenHeaderName(declared).map(written -> {
            String name = written.isEmpty() ? declared.name() : attributes.one(written);
            if (name == null || name.isEmpty()) {
                throw new ListenerConfigurationException(
                        declared.label() + " does not name its header.", "Write @Header(\"the-name\").");
            }
            return name;
        });
    }

    private static void checkHasAMeaning(DeclaredParameter declared) {
        Class<?> type = declared.type().toClass();
        Optional<String> fix = MessagingParameters.replacement(declared.merged(), type);
        if (fix.isPresent()) {
            throw new ListenerConfigurationException(
                    declared.label() + ", a " + type.getName() + ", cannot be bound.", fix.get());
        }
        long marks = Stream.of(
                        hasKeyMark(declared),
                        writtenHeaderName(declared).isPresent(),
                        MessagingParameters.isPayload(declared.merged()))
                .filter(present -> present)
                .count();
        if (marks > 1) {
            throw new ListenerConfigurationException(
                    declared.label() + " is marked as more than one part of the record.",
                    "Keep one of @Key, @Header and @Payload.");
        }
    }
}
