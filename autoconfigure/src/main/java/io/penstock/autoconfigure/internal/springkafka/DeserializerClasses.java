package io.penstock.autoconfigure.internal.springkafka;

import io.penstock.container.ListenerConfigurationException;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.BeanUtils;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.log.LogAccessor;
import org.springframework.kafka.support.serializer.SerializationUtils;
import org.springframework.util.ClassUtils;

/** spring-kafka's deserializers, which settings may name whether or not that library is on the class path. */
public final class DeserializerClasses {

    private static final String PACKAGE = "org.springframework.kafka.support.serializer.";

    private DeserializerClasses() {}

    public static boolean readsJson(String className) {
        return className.equals(PACKAGE + "JsonDeserializer") || className.equals(PACKAGE + "JacksonJsonDeserializer");
    }

    /**
     * The name of the deserializer to run, or an empty string. It looks through ErrorHandlingDeserializer, whose job the
     * failure policy does, unless that was given more to do.
     *
     * @param part "key" or "value"
     */
    public static String toRun(Map<String, ?> kafkaKeys, String part) {
        return named(kafkaKeys, part)
                .orElseThrow(() -> new ListenerConfigurationException(
                        "Its " + part + " deserializer is ErrorHandlingDeserializer, with no delegate.",
                        "Set properties.spring.deserializer." + part
                                + ".delegate.class, or name the real deserializer."));
    }

    /** As {@link #toRun}, but empty where the delegate is missing. */
    static Optional<String> named(Map<String, ?> kafkaKeys, String part) {
        String name = text(kafkaKeys.get(part + ".deserializer"));
        String prefix = "spring.deserializer." + part;
        if (!name.equals(PACKAGE + "ErrorHandlingDeserializer")
                || !text(kafkaKeys.get(prefix + ".function")).isEmpty()
                || !text(kafkaKeys.get("spring.deserializer.validator.class")).isEmpty()) {
            return Optional.of(name);
        }
        return Optional.of(text(kafkaKeys.get(prefix + ".delegate.class"))).filter(delegate -> !delegate.isEmpty());
    }

    /**
     * Refuses to let binding stand in for an absent JSON deserializer that would have made other objects.
     *
     * @param renames whether the application's mapper has a naming strategy, which that deserializer's never had
     */
    public static void checkCanBeReplaced(
            Map<String, ?> kafkaKeys, String part, Class<?> wanted, boolean renames, @Nullable ClassLoader classes) {
        String absent = toRun(kafkaKeys, part) + " is not on the class path, so ";
        if (wanted == Object.class && part.equals("value")) {
            throw new ListenerConfigurationException(
                    absent + "the value's type must come from the parameter.",
                    "Declare that type; for several, a common supertype with @JsonTypeInfo.");
        }
        if (renames && !BeanUtils.isSimpleValueType(wanted) && wanted != Object.class) {
            throw new ListenerConfigurationException(
                    absent + "the application's mapper would read the " + part + ", and that names fields otherwise.",
                    "Remove that deserializer from the settings if the mapper's naming fits the records.");
        }
        Stream<String> mapped = Stream.of(
                        text(kafkaKeys.get("spring.json.type.mapping")).split(",", -1))
                .map(entry -> entry.substring(entry.indexOf(':') + 1).strip());
        Optional<String> subclass = Stream.concat(
                        Stream.of(text(kafkaKeys.get("spring.json." + part + ".default.type"))), mapped)
                .filter(name -> !name.isEmpty() && !name.equals(wanted.getName()))
                .filter(name -> ClassUtils.isPresent(name, classes)
                        && wanted.isAssignableFrom(ClassUtils.resolveClassName(name, classes)))
                .findFirst();
        boolean choosesItself = MergedAnnotations.from(wanted, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)
                .isPresent("com.fasterxml.jackson.annotation.JsonTypeInfo");
        if (subclass.isPresent() && !choosesItself && wanted != Object.class && !wanted.isInterface()) {
            throw new ListenerConfigurationException(
                    absent + "a " + subclass.get() + ", which spring.json names, would be read as a plain "
                            + wanted.getSimpleName() + ".",
                    "Take that class, or a supertype with @JsonTypeInfo, or add spring-kafka again.");
        }
    }

    /** A Kafka key's value, which Java code may give as a class. */
    public static String text(@Nullable Object value) {
        return value instanceof Class<?> type
                ? type.getName()
                : Objects.toString(value, "").strip();
    }

    /** ErrorHandlingDeserializer reports a failure as null and a header. That must not pass for a tombstone. */
    public static void throwReportedFailure(Headers headers) {
        for (Header header : headers) {
            if (header.getClass().getName().equals(PACKAGE + "DeserializationExceptionHeader")) {
                throw ReportedFailure.in(header);
            }
        }
    }

    /** Loaded only once one of spring-kafka's classes has been seen. */
    private static final class ReportedFailure {

        static RuntimeException in(Header header) {
            RuntimeException failure = SerializationUtils.byteArrayToDeserializationException(
                    new LogAccessor(ReportedFailure.class), header);
            return failure != null
                    ? failure
                    : new IllegalStateException("ErrorHandlingDeserializer reported a failure");
        }
    }
}
