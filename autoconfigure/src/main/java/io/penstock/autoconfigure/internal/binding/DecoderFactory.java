package io.penstock.autoconfigure.internal.binding;

import io.penstock.autoconfigure.internal.springkafka.DeserializerClasses;
import io.penstock.container.ListenerConfigurationException;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

/** Makes one listener's decoders from its deserializer settings. Only the thread that binds the listener changes its state. */
final class DecoderFactory {

    private final ConfigurableApplicationContext context;
    private final Map<String, Object> kafkaKeys;
    private final Serdes serdes;
    private final BytesReaders readers;

    private final Set<RecordPart> decoded = new HashSet<>();
    private boolean readsJson;

    DecoderFactory(ConfigurableApplicationContext context, Map<String, Object> kafkaKeys, Serdes serdes) {
        this.context = context;
        this.kafkaKeys = kafkaKeys;
        this.serdes = serdes;
        this.readers = new BytesReaders(context);
    }

    BytesReaders readers() {
        return readers;
    }

    /** Whether a decoder has been made for this part. */
    boolean decodes(RecordPart part) {
        return decoded.contains(part);
    }

    /** Whether the application's mapper reads the value. */
    boolean readsJson() {
        return readsJson;
    }

    Decoder of(RecordPart part, DeclaredParameter declared) {
        decoded.add(part);
        String name = deserializerName(part, declared);
        Class<?> wanted = declared.boxed();
        // Binding reads strings and byte arrays itself, so their deserializers would only add a copy.
        if (name.isEmpty() || (name.equals(StringDeserializer.class.getName()) && isUtf8(part))) {
            return new Decoder.Direct(part.isKey(), noted(part, readers.of(part, declared)));
        }
        if (name.equals(ByteArrayDeserializer.class.getName())) {
            return new Decoder.Direct(
                    part.isKey(),
                    wanted == Object.class ? BytesReaders.BYTES : noted(part, readers.of(part, declared)));
        }
        if (DeserializerClasses.readsJson(name) && !ClassUtils.isPresent(name, context.getClassLoader())) {
            return inPlaceOfSpringJson(part, declared);
        }
        SerdeInstances<Deserializer<?>> deserializers = serdes.deserializers(part, name, kafkaKeys);
        Class<?> made = ResolvableType.forClass(Deserializer.class, deserializers.type())
                .getGeneric(0)
                .toClass();
        if (isReadable(made) && !wanted.isAssignableFrom(made)) {
            BytesReader reader = noted(part, readers.of(part, declared));
            return new Decoder.Deserializing(part, deserializers, wanted, () -> reader);
        }
        if (!wanted.isAssignableFrom(made) && !made.isAssignableFrom(wanted) && !made.isInterface()) {
            throw new ListenerConfigurationException(
                    "It takes its %s as %s, but %s makes a %s."
                            .formatted(part.name(), wanted.getName(), deserializers.name(), made.getName()),
                    "Change the parameter's type, or set " + part.name() + "-deserializer for this listener.");
        }
        return new Decoder.Deserializing(
                part, deserializers, wanted, SingletonSupplier.of(() -> readers.of(part, declared)));
    }

    /** Boot names StringDeserializer by default, so people write its encoding without naming it. */
    private String deserializerName(RecordPart part, DeclaredParameter declared) {
        String name = DeserializerClasses.toRun(kafkaKeys, part.name());
        boolean takesText = !declared.binary() && !BytesReaders.isBytes(declared.boxed());
        return name.isEmpty() && takesText ? StringDeserializer.class.getName() : name;
    }

    private BytesReader noted(RecordPart part, BytesReader reader) {
        readsJson |= !part.isKey() && reader.usesMapper();
        return reader;
    }

    private static boolean isReadable(Class<?> made) {
        return CharSequence.class.isAssignableFrom(made) || BytesReaders.isBytes(made);
    }

    private boolean isUtf8(RecordPart part) {
        return Stream.of(part.name() + ".deserializer.encoding", "deserializer.encoding")
                .map(key -> DeserializerClasses.text(kafkaKeys.get(key)))
                .allMatch(encoding -> encoding.matches("(?i)(utf-?8)?"));
    }

    /** The application has dropped spring-kafka, and kept its settings. */
    private Decoder inPlaceOfSpringJson(RecordPart part, DeclaredParameter declared) {
        JsonReader json = readers.json(part, declared.type());
        DeserializerClasses.checkCanBeReplaced(
                kafkaKeys, part.name(), declared.boxed(), json.renamesFields(), context.getClassLoader());
        return new Decoder.Direct(part.isKey(), json);
    }
}
