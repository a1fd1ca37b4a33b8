package io.penstock.autoconfigure.internal.binding;

import io.penstock.internal.support.Causes;
import java.io.Closeable;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.Lock;
import java.util.function.Supplier;
import org.slf4j.LoggerFactory;

/** Lets many threads use a Kafka serializer or deserializer, which may have been written to be called by one. */
interface SerdeInstances<T extends Closeable> extends AutoCloseable {

    Class<?> type();

    /** An instance that no other thread uses until it is given back. */
    T take() throws InterruptedException;

    void giveBack(T instance);

    @Override
    void close();

    default String name() {
        return type().getName();
    }

    /** Has as many instances as were ever in use at once. Not thread locals, because workers may be virtual threads. */
    record Pool<T extends Closeable>(Class<?> type, Supplier<T> factory, Queue<T> idle) implements SerdeInstances<T> {

        /** Makes the first instance at once, so that a bad configuration stops start-up. */
        static <T extends Closeable> Pool<T> of(Supplier<T> factory) {
            T first = factory.get();
            Pool<T> pool = new Pool<>(first.getClass(), factory, new ConcurrentLinkedQueue<>());
            pool.idle.add(first);
            return pool;
        }

        @Override
        public T take() {
            T free = idle.poll();
            return free != null ? free : factory.get();
        }

        @Override
        public void giveBack(T instance) {
            idle.add(instance);
        }

        @Override
        public void close() {
            for (T next = idle.poll(); next != null; next = idle.poll()) {
                try {
                    next.close();
                } catch (Throwable e) {
                    LoggerFactory.getLogger(SerdeInstances.class)
                            .warn("Closing {} failed", name(), Causes.printable(e));
                }
            }
        }
    }

    /** A singleton bean, which callers take turns at. The application context configures and closes it. */
    record Shared<T extends Closeable>(T bean, Lock turn) implements SerdeInstances<T> {
        @Override
        public Class<?> type() {
            return bean.getClass();
        }

        @Override
        public T take() throws InterruptedException {
            turn.lockInterruptibly();
            return bean;
        }

        @Override
        public void giveBack(T instance) {
            turn.unlock();
        }

        @Override
        public void close() {}
    }
}
