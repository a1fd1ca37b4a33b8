package io.penstock.autoconfigure.internal.binding;

import io.penstock.annotation.Header;
import io.penstock.annotation.Key;
import io.penstock.container.ListenerConfigurationException;
import io.penstock.listener.Acknowledgment;
import io.penstock.listener.RecordInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Headers;
import org.springframework.core.ResolvableType;

/**
 * What each parameter of a listener stands for.
 *
 * @param batch whether the listener takes lists, in which case a slot describes one element
 */
record Signature(List<Slot> slots, boolean batch) {

    static final String MESSAGING = "org.springframework.messaging.handler.annotation.";

    /** The header name by which spring-kafka's listeners ask for the key. */
    private static final String RECEIVED_KEY = "kafka_receivedMessageKey";

    private static final String USE_RECORD = "Take the value, or a ConsumerRecord.";
    private static final String USE_HEADERS = "Take org.apache.kafka.common.header.Headers, without an annotation.";

    /** What spring-kafka would fill in, and JSON binding would only misread. */
    private static final Map<String, String> FOREIGN = Map.of(
            "org.springframework.kafka.support.Acknowledgment", "Import io.penstock.listener.Acknowledgment instead.",
            "org.springframework.kafka.listener.adapter.ConsumerRecordMetadata", "Take a RecordInfo.",
            "org.springframework.messaging.Message", USE_RECORD,
            "org.springframework.messaging.MessageHeaders", USE_HEADERS,
            "org.apache.kafka.clients.consumer.ConsumerRecords", "Take a List<ConsumerRecord<K, V>>.",
            "org.apache.kafka.clients.consumer.Consumer", "Use the ListenerRegistry bean to pause and seek.");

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
    record Slot(Role role, Declared declared, String header) {}

    static Signature of(List<Declared> parameters) {
        boolean batch = parameters.stream()
                .anyMatch(parameter ->
                        parameter.is(List.class) && headerName(parameter).isEmpty() && !isKey(parameter));
        List<Slot> slots = new ArrayList<>();
        for (Declared parameter : parameters) {
            checkNotForeign(parameter);
            if (parameter.is(Acknowledgment.class)) {
                slots.add(new Slot(Role.ACKNOWLEDGMENT, parameter, ""));
            } else if (!batch) {
                slots.add(slot(parameter));
            } else if (parameter.is(List.class)) {
                checkNotForeign(parameter.argument(0));
                slots.add(slot(parameter.argument(0)));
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
            throw new ListenerConfigurationException("It takes nothing from the record.", USE_RECORD);
        }
        return new Signature(slots, batch);
    }

    boolean acknowledges() {
        return slots.stream().anyMatch(slot -> slot.role() == Role.ACKNOWLEDGMENT);
    }

    /** The type that the listener takes the key or the value as, which is also what filters see. */
    ResolvableType typeOf(Part part) {
        return find(part.isKey() ? Role.KEY : Role.VALUE)
                .map(declared -> declared.is(Optional.class) ? declared.argument(0) : declared)
                .or(() -> find(Role.RECORD).map(declared -> declared.argument(part.isKey() ? 0 : 1)))
                .map(Declared::type)
                .orElse(ResolvableType.forClass(Object.class));
    }

    private Optional<Declared> find(Role role) {
        return slots.stream()
                .filter(slot -> slot.role() == role)
                .map(Slot::declared)
                .findFirst();
    }

    private static Slot slot(Declared declared) {
        if (isKey(declared)) {
            return new Slot(Role.KEY, declared, "");
        }
        Optional<String> header = headerName(declared);
        if (header.isPresent()) {
            return new Slot(Role.HEADER, declared, header.get());
        }
        Role role = Map.<Class<?>, Role>of(
                        ConsumerRecord.class, Role.RECORD, Headers.class, Role.HEADERS, RecordInfo.class, Role.INFO)
                .getOrDefault(declared.type().toClass(), Role.VALUE);
        return new Slot(role, declared, "");
    }

    private static boolean isKey(Declared declared) {
        return declared.annotation(Key.class.getName()).isPresent()
                || headerName(declared).filter(RECEIVED_KEY::equals).isPresent();
    }

    private static Optional<String> headerName(Declared declared) {
        return declared.annotation(Header.class.getName())
                .or(() -> declared.annotation(MESSAGING + "Header"))
                .map(annotation -> annotation.getString("value"))
                .map(name -> {
                    if (!name.isEmpty()) {
                        return name;
                    }
                    if (declared.name() == null) {
                        throw new ListenerConfigurationException(
                                declared.label() + " does not name its header.", "Write @Header(\"the-name\").");
                    }
                    return declared.name();
                });
    }

    private static void checkNotForeign(Declared declared) {
        String type = declared.type().toClass().getName();
        String fix = declared.annotation(MESSAGING + "Headers").isPresent() ? USE_HEADERS : FOREIGN.get(type);
        if (fix != null) {
            throw new ListenerConfigurationException(declared.label() + ", a " + type + ", cannot be bound.", fix);
        }
        if (declared.annotation(MESSAGING + "Payload")
                .filter(payload -> !payload.getString("value").isEmpty())
                .isPresent()) {
            throw new ListenerConfigurationException(
                    declared.label() + " has an expression in @Payload, which is not evaluated.", USE_RECORD);
        }
    }
}
