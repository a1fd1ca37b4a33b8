package io.penstock.autoconfigure.internal.binding;

import io.penstock.container.ListenerConfigurationException;
import io.penstock.internal.support.Causes;
import java.io.Closeable;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serializer;
import org.springframework.beans.BeanUtils;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.ClassUtils;

/**
 * Sets up the serializers and deserializers that one listener's settings name, and closes them. Only the thread that binds
 * the listener opens any.
 */
final class Serdes implements AutoCloseable {
    private final ConfigurableApplicationContext context;
    private final Map<String, Lock> beanLocks;
    private final List<SerdeInstances<?>> opened = new ArrayList<>();

    /** @param beanLocks by bean name, shared by all listeners */
    Serdes(ConfigurableApplicationContext context, Map<String, Lock> beanLocks) {
        this.context = context;
        this.beanLocks = beanLocks;
    }

    @SuppressWarnings("unchecked") // A class literal has no type arguments.
    SerdeInstances<Deserializer<?>> deserializers(RecordPart part, String name, Map<String, Object> keys) {
        Class<Deserializer<?>> kind = (Class<Deserializer<?>>) (Class<?>) Deserializer.class;
        return open(part, name, kind, instance -> instance.configure(keys, part.isKey()), "properties");
    }

    @SuppressWarnings("unchecked") // What a serializer takes is checked against the listener's return type.
    SerdeInstances<Serializer<Object>> serializers(RecordPart part, String name, Map<String, Object> keys) {
        Class<Serializer<Object>> kind = (Class<Serializer<Object>>) (Class<?>) Serializer.class;
        return open(part, name, kind, instance -> instance.configure(keys, part.isKey()), "producer");
    }

    /** @param section where the keys that configure it are written */
    private <T extends Closeable> SerdeInstances<T> open(
            RecordPart part, String name, Class<T> kind, Consumer<T> configure, String section) {
        String noun = kind.getSimpleName().toLowerCase(Locale.ROOT);
        String subject = "Its " + part.name() + " " + noun + ", '" + name + "', ";
        try {
            SerdeInstances<T> instances = instances(name, kind, configure);
            opened.add(instances);
            return instances;
        } catch (ClassNotFoundException e) {
            throw new ListenerConfigurationException(
                    subject + "is neither a bean nor a class.",
                    "Give a bean's name or a full class name in " + part.name() + "-" + noun + ".",
                    e);
        } catch (Exception | LinkageError e) {
            throw new ListenerConfigurationException(
                    subject + "cannot be set up: " + Causes.describe(e) + ".",
                    "It must implement Kafka's " + kind.getSimpleName() + ", and find what it needs under " + section
                            + ".",
                    Causes.printable(e));
        }
    }

    private <T extends Closeable> SerdeInstances<T> instances(String name, Class<T> kind, Consumer<T> configure)
            throws ClassNotFoundException {
        if (!context.containsBean(name)) {
            Class<?> type = ClassUtils.forName(name, context.getClassLoader());
            return SerdeInstances.Pool.of(() -> {
                T instance = BeanUtils.instantiateClass(type, kind);
                configure.accept(instance);
                return instance;
            });
        }
        if (context.isPrototype(name)) {
            return SerdeInstances.Pool.of(() -> context.getBean(name, kind));
        }
        return new SerdeInstances.Shared<>(
                context.getBean(name, kind), beanLocks.computeIfAbsent(name, unused -> new ReentrantLock()));
    }

    @Override
    public void close() {
        opened.forEach(SerdeInstances::close);
    }
}
