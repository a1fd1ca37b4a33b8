package io.penstock.internal.dispatch.produce;

import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/**
 * A Kafka producer that is made when needed, and replaced when it may be broken. Kafka's does not recover from
 * everything: if its login is refused while it asks for its id, it never asks again. Owned by the sender's thread.
 */
final class DeadLetterProducer {

    /** An unused producer would keep reconnecting all through an outage, and have a deleted topic created again. */
    static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(10);

    /** After a producer has failed, letters fail at once for this long, so that no burst makes one producer each. */
    private static final long REST_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** Longer than the producer's own delivery timeout, so that only one whose thread has died takes this long. */
    static final Duration SILENCE_LIMIT = Duration.ofSeconds(130);

    private record Failure(Throwable cause, long at) {}

    private record Unanswered(CompletableFuture<Void> stored, long sentAt) {}

    private final Map<String, Object> config;
    private final Executor ownerThread;

    /** The producer's thread removes entries. */
    private final Set<Unanswered> unanswered = ConcurrentHashMap.newKeySet();

    private @Nullable Producer<byte[], byte[]> producer;
    private @Nullable Failure lastFailure;
    private long usedAt;

    DeadLetterProducer(Map<String, Object> config, Executor ownerThread) {
        this.config = config;
        this.ownerThread = ownerThread;
    }

    /** Completes, on any thread, when the broker has the letter. */
    CompletableFuture<Void> send(ProducerRecord<byte[], byte[]> letter) {
        long now = System.nanoTime();
        if (lastFailure != null && now - lastFailure.at() < REST_NANOS) {
            return CompletableFuture.failedFuture(lastFailure.cause());
        }
        usedAt = now;
        CompletableFuture<Void> stored = new CompletableFuture<>();
        Unanswered entry = new Unanswered(stored, now);
        unanswered.add(entry);
        stored.whenComplete((done, error) -> unanswered.remove(entry));
        try {
            if (producer == null) {
                producer = new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
            }
            Producer<byte[], byte[]> used = producer;
            used.send(letter, (metadata, error) -> {
                if (error == null) {
                    stored.complete(null);
                } else {
                    stored.completeExceptionally(error);
                }
            });
            CompletableFuture<@Nullable Throwable> outcome = stored.handle((done, error) -> error);
            if (outcome.isDone()) {
                // The send may have blocked in vain, and each letter queued behind it would do the same.
                discardIfBroken(used, outcome.join());
            } else {
                outcome.thenAcceptAsync(error -> discardIfBroken(used, error), ownerThread);
            }
        } catch (RuntimeException | Error e) {
            discard(e);
        }
        return stored;
    }

    private void discardIfBroken(Producer<byte[], byte[]> used, @Nullable Throwable error) {
        boolean concernsOnlyTheLetter = error instanceof RecordTooLargeException
                || error instanceof InvalidRecordException
                || error instanceof TopicAuthorizationException;
        if (error != null && !concernsOnlyTheLetter && used == producer) {
            discard(error);
        }
    }

    /** Finds the faults that Kafka's producer reports to no callback, and closes it when it is idle. */
    void check() {
        long now = System.nanoTime();
        if (producer == null) {
            return;
        }
        if (ProducerMetrics.total(producer, "failed-authentication-total").getAsDouble() > 0) {
            discard(new AuthenticationException("The broker refused the producer's login"));
        } else if (unanswered.stream().anyMatch(entry -> now - entry.sentAt() > SILENCE_LIMIT.toNanos())) {
            discard(new TimeoutException("The producer gave no answer for " + SILENCE_LIMIT.toSeconds()
                    + " s. A letter of many megabytes needs as much direct memory (-XX:MaxDirectMemorySize)"));
        } else if (unanswered.isEmpty() && now - usedAt > IDLE_NANOS) {
            disconnect();
        }
    }

    private void discard(Throwable cause) {
        close(cause);
        lastFailure = new Failure(cause, System.nanoTime());
    }

    /** Fails the letters that are under way. The next one makes a new producer. */
    void disconnect() {
        close(new KafkaException("The producer was closed before the broker answered"));
    }

    private void close(Throwable reason) {
        unanswered.forEach(entry -> entry.stored().completeExceptionally(reason));
        Producer<byte[], byte[]> closing = producer;
        producer = null;
        if (closing != null) {
            closing.close(Duration.ZERO);
        }
    }
}
