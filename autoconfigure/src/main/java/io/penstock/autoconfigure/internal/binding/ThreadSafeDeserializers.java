package io.penstock.autoconfigure.internal.binding;

import io.penstock.autoconfigure.internal.springkafka.DeserializerClasses;
import io.penstock.internal.support.Causes;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.Lock;
import java.util.function.Supplier;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.Deserializer;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Lets many threads use a Kafka deserializer, which was written to be called by one. */
interface ThreadSafeDeserializers extends AutoCloseable {

    Class<?> type();

    @Nullable
    Object deserialize(String topic, Headers headers, byte[] bytes) throws InterruptedException;

    @Override
    void close();

    default String name() {
        return type().getName();
    }

    private static @Nullable Object call(Deserializer<?> deserializer, String topic, Headers headers, byte[] bytes) {
        Object result = deserializer.deserialize(topic, headers, bytes);
        if (result == null) {
            DeserializerClasses.throwReportedFailure(headers);
        }
        return result;
    }

    /** Has as many instances as were ever in use at once. Not thread locals, because workers may be virtual threads. */
    record Pool(Class<?> type, Supplier<Deserializer<?>> factory, Queue<Deserializer<?>> idle)
            implements ThreadSafeDeserializers {

        /** Makes the first instance at once, so that a bad configuration stops start-up. */
        static Pool of(Supplier<Deserializer<?>> factory) {
            Deserializer<?> first = factory.get();
            Pool pool = new Pool(first.getClass(), factory, new ConcurrentLinkedQueue<>());
            pool.idle.add(first);
            return pool;
        }

        @Override
        public @Nullable Object deserialize(String topic, Headers headers, byte[] bytes) {
            Deserializer<?> free = idle.poll();
            Deserializer<?> borrowed = free != null ? free : factory.get();
            try {
                return call(borrowed, topic, headers, bytes);
            } finally {
                idle.add(borrowed);
            }
        }

        @Override
        public void close() {
            for (Deserializer<?> next = idle.poll(); next != null; next = idle.poll()) {
                try {
                    next.close();
                } catch (Throwable e) {
                    LoggerFactory.getLogger(ThreadSafeDeserializers.class)
                            .warn("Closing {} failed", name(), Causes.printable(e));
                }
            }
        }
    }

    /** A singleton bean, which callers take turns at. The application context configures and closes it. */
    record Shared(Deserializer<?> bean, Lock turn) implements ThreadSafeDeserializers {

        @Override
        public Class<?> type() {
            return bean.getClass();
        }

        @Override
        public @Nullable Object deserialize(String topic, Headers headers, byte[] bytes) throws InterruptedException {
            turn.lockInterruptibly();
            try {
                return call(bean, topic, headers, bytes);
            } finally {
                turn.unlock();
            }
        }

        @Override
        public void close() {}
    }
}
