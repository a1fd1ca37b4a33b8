package io.penstock.autoconfigure.internal.binding;

import io.penstock.container.ListenerConfigurationException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.utils.Bytes;
import org.springframework.beans.BeanUtils;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

/** Makes one listener's decoders from its deserializer settings, and closes the deserializers that they use. */
final class Decoders implements AutoCloseable {

    private static final String SPRING_KAFKA = "org.springframework.kafka.support.serializer.";
    private static final List<String> SPRING_JSON =
            List.of(SPRING_KAFKA + "JsonDeserializer", SPRING_KAFKA + "JacksonJsonDeserializer");

    private final ConfigurableApplicationContext context;
    private final Map<String, Object> kafkaKeys;
    private final Map<String, Lock> beanLocks;
    private final BytesReaders readers;
    private final List<Deserializers> opened = new ArrayList<>();

    /** @param beanLocks by bean name, shared by all listeners */
    Decoders(ConfigurableApplicationContext context, Map<String, Object> kafkaKeys, Map<String, Lock> beanLocks) {
        this.context = context;
        this.kafkaKeys = kafkaKeys;
        this.beanLocks = beanLocks;
        this.readers = new BytesReaders(context);
    }

    BytesReaders readers() {
        return readers;
    }

    Decoder of(Part part, ResolvableType type) {
        String name = deserializerName(part);
        Class<?> wanted = ClassUtils.resolvePrimitiveIfNecessary(type.toClass());
        // These two would only add a copy.
        if (name.isEmpty() || (name.equals(StringDeserializer.class.getName()) && isUtf8(part))) {
            return new Decoder.Direct(part.isKey(), readers.of(part, type));
        }
        if (name.equals(ByteArrayDeserializer.class.getName())) {
            return new Decoder.Direct(
                    part.isKey(), wanted == Object.class ? BytesReaders.BYTES : readers.of(part, type));
        }
        if (SPRING_JSON.contains(name) && !ClassUtils.isPresent(name, context.getClassLoader())) {
            return inPlaceOfSpringJson(part, type, name);
        }
        Deserializers deserializers = open(part, name);
        opened.add(deserializers);
        checkFits(part, deserializers, wanted);
        return new Decoder.Deserializing(
                part, deserializers, wanted, SingletonSupplier.of(() -> readers.of(part, type)));
    }

    /** Looks through ErrorHandlingDeserializer, whose job the failure policy does, unless it was given more to do. */
    private String deserializerName(Part part) {
        String name = text(part.name() + ".deserializer");
        String prefix = "spring.deserializer." + part.name();
        if (!name.equals(SPRING_KAFKA + "ErrorHandlingDeserializer")
                || !text(prefix + ".function").isEmpty()
                || !text("spring.deserializer.validator.class").isEmpty()) {
            return name;
        }
        String delegate = text(prefix + ".delegate.class");
        if (delegate.isEmpty()) {
            throw new ListenerConfigurationException(
                    "Its " + part.name() + " deserializer is ErrorHandlingDeserializer, with no delegate.",
                    "Set properties." + prefix + ".delegate.class, or name the real deserializer.");
        }
        return delegate;
    }

    private boolean isUtf8(Part part) {
        return Stream.of(text(part.name() + ".deserializer.encoding"), text("deserializer.encoding"))
                .allMatch(encoding -> encoding.matches("(?i)(utf-?8)?"));
    }

    private String text(String key) {
        return kafkaKeys.getOrDefault(key, "").toString().strip();
    }

    /** The application has dropped spring-kafka, and kept its settings. */
    private Decoder inPlaceOfSpringJson(Part part, ResolvableType type, String name) {
        if (type.toClass() == Object.class && !part.isKey()) {
            throw new ListenerConfigurationException(
                    name + " is not on the class path, so the value's type must come from the parameter.",
                    "Declare that type; for several, a common supertype with @JsonTypeInfo.");
        }
        return new Decoder.Direct(part.isKey(), readers.json(part, type));
    }

    private Deserializers open(Part part, String name) {
        try {
            if (!context.containsBean(name)) {
                Class<?> type = ClassUtils.forName(name, context.getClassLoader());
                return Deserializers.Pool.of(() -> {
                    Deserializer<?> instance = BeanUtils.instantiateClass(type, Deserializer.class);
                    instance.configure(kafkaKeys, part.isKey());
                    return instance;
                });
            }
            if (context.isPrototype(name)) {
                return Deserializers.Pool.of(() -> context.getBean(name, Deserializer.class));
            }
            return new Deserializers.Shared(
                    context.getBean(name, Deserializer.class),
                    beanLocks.computeIfAbsent(name, unused -> new ReentrantLock()));
        } catch (ClassNotFoundException e) {
            throw new ListenerConfigurationException(
                    "Its " + part.name() + " deserializer, '" + name + "', is neither a bean nor a class.",
                    "Give a bean's name or a full class name in " + part.name() + "-deserializer.",
                    e);
        } catch (RuntimeException | LinkageError e) {
            throw new ListenerConfigurationException(
                    "Its " + part.name() + " deserializer, '" + name + "', cannot be set up: " + e.getMessage() + ".",
                    "It must implement Kafka's Deserializer, and find what it needs under properties.",
                    e);
        }
    }

    private static void checkFits(Part part, Deserializers deserializers, Class<?> wanted) {
        Class<?> made = ResolvableType.forClass(Deserializer.class, deserializers.type())
                .getGeneric(0)
                .toClass();
        boolean mayFit = wanted.isAssignableFrom(made)
                || made.isAssignableFrom(wanted)
                || made.isInterface()
                || Stream.of(CharSequence.class, byte[].class, Bytes.class, ByteBuffer.class)
                        .anyMatch(readable -> readable.isAssignableFrom(made));
        if (!mayFit) {
            throw new ListenerConfigurationException(
                    "It takes its %s as %s, but %s makes a %s."
                            .formatted(part.name(), wanted.getName(), deserializers.name(), made.getName()),
                    "Change the parameter's type, or set " + part.name() + "-deserializer for this listener.");
        }
    }

    @Override
    public void close() {
        opened.forEach(Deserializers::close);
    }
}
