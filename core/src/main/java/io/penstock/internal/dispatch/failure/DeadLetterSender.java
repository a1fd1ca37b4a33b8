package io.penstock.internal.dispatch.failure;

import io.penstock.internal.dispatch.CallObserver;
import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.record.RecordBlock;
import io.penstock.listener.RecordInfo;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends dead letters from a thread of its own, which owns the producer. Neither exists before the first letter. */
public final class DeadLetterSender {

    private static final Logger LOG = LoggerFactory.getLogger(DeadLetterSender.class);

    /** After a send has blocked in vain, the letters queued for that topic fail at once for this long. */
    private static final long REST_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final DispatchSettings settings;
    private final DeadLetterFormat format;
    private final @Nullable CallObserver observer;
    private final ExecutorService thread;
    private final LogBudget lines = new LogBudget(3);
    private final Map<String, Refusal> refusals = new HashMap<>();
    private volatile @Nullable Producer<byte[], byte[]> producer;

    private record Refusal(RuntimeException cause, long at) {}

    /** A letter was not stored. The message names the topic and the cause. */
    public static final class NotSentException extends KafkaException {

        private static final long serialVersionUID = 1L;

        NotSentException(String topic, Throwable cause) {
            super(
                    "The dead letter could not be sent to " + topic + ": " + ListenerStatus.ErrorSummary.of(cause),
                    cause);
        }
    }

    public DeadLetterSender(
            DispatchSettings settings,
            DeadLetterFormat format,
            @Nullable CallObserver observer,
            ExecutorService thread) {
        this.settings = settings;
        this.format = format;
        this.observer = observer;
        this.thread = thread;
    }

    /**
     * Makes one try.
     *
     * @param record a block of the one record, which nobody changes any more
     * @param done gets null once the broker has the letter; never called on the caller's thread
     */
    public void send(RecordBlock record, RecordInfo info, Diagnosis diagnosis, Consumer<@Nullable Throwable> done) {
        thread.execute(() -> {
            String topic = format.topicFor(info.topic());
            CompletableFuture<Void> stored = new CompletableFuture<>();
            CallObserver.Span span = null;
            try {
                Headers headers = format.headers(record.headers(0), info, diagnosis);
                span = observer == null ? null : observer.deadLetter(info, topic, headers);
                produce(topic, record, headers, stored);
            } catch (RuntimeException | Error e) {
                stored.completeExceptionally(e);
            }
            stored.whenComplete((ignored, error) -> done.accept(error == null ? null : report(info, topic, error)));
            if (span != null) {
                endWith(span, stored);
            }
        });
    }

    private static void endWith(CallObserver.Span span, CompletableFuture<Void> stored) {
        span.leaveThread();
        stored.whenComplete((ignored, error) -> span.end(error));
    }

    private void produce(String topic, RecordBlock record, Headers headers, CompletableFuture<Void> stored) {
        int partition = record.partition().partition();
        Integer target = partition < partitionCount(topic) ? partition : null;
        producer()
                .send(
                        new ProducerRecord<>(topic, target, null, record.key(0), record.value(0), headers),
                        (metadata, error) -> {
                            if (error == null) {
                                stored.complete(null);
                            } else {
                                stored.completeExceptionally(error);
                            }
                        });
    }

    private int partitionCount(String topic) {
        Refusal refusal = refusals.get(topic);
        if (refusal != null && System.nanoTime() - refusal.at() < REST_NANOS) {
            throw refusal.cause();
        }
        try {
            return producer().partitionsFor(topic).size();
        } catch (RuntimeException e) {
            refusals.put(topic, new Refusal(e, System.nanoTime()));
            throw e;
        }
    }

    private Producer<byte[], byte[]> producer() {
        Producer<byte[], byte[]> current = producer;
        if (current == null) {
            current = DeadLetterProducer.create(settings);
            producer = current;
        }
        return current;
    }

    private NotSentException report(RecordInfo record, String topic, Throwable cause) {
        NotSentException failure = new NotSentException(topic, cause);
        if (lines.allowsLine()) {
            LOG.error("[{}] {} stays unfinished. {}", settings.id(), record, failure.getMessage());
        }
        return failure;
    }

    /** Letters not yet acknowledged are given up; their records are uncommitted. */
    public CompletableFuture<Void> close() {
        CompletableFuture<Void> closed = CompletableFuture.runAsync(
                () -> {
                    Producer<byte[], byte[]> current = producer;
                    if (current != null) {
                        current.close(Duration.ofMillis(100));
                    }
                },
                thread);
        thread.shutdown();
        return closed;
    }
}
