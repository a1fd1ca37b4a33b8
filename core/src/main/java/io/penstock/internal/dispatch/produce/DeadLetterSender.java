package io.penstock.internal.dispatch.produce;

import io.penstock.internal.dispatch.CallObserver;
import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.record.RecordBlock;
import io.penstock.internal.support.LogBudget;
import io.penstock.internal.support.PenstockThreads;
import io.penstock.listener.RecordInfo;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends dead letters from a thread of its own, which owns the producer. Neither exists while there are no letters. */
public final class DeadLetterSender {

    private static final Logger LOG = LoggerFactory.getLogger(DeadLetterSender.class);

    /** After a send has blocked in vain, the letters queued for that topic fail at once for this long. */
    private static final long REST_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** An unused producer would keep reconnecting, and logging, all through a broker outage. */
    private static final long IDLE_SECONDS = 10;

    private final DispatchSettings settings;
    private final DeadLetterFormat format;
    private final @Nullable CallObserver observer;
    private final ScheduledExecutorService thread;
    private final LogBudget lines = new LogBudget(3);
    private final Map<String, Refusal> refusals = new HashMap<>();
    private final AtomicInteger unanswered = new AtomicInteger();
    private @Nullable Producer<byte[], byte[]> producer;
    private boolean usedLately;

    private record Refusal(RuntimeException cause, long at) {}

    /** A letter was not stored. The message names the topic and the cause. */
    public static final class NotSentException extends KafkaException {

        private static final long serialVersionUID = 1L;

        NotSentException(String topic, Throwable cause) {
            super(
                    "The dead letter could not be sent to " + topic
                            + " and is tried again. Check that the topic exists and accepts it, or set dead-letter.topic. "
                            + ListenerStatus.ErrorSummary.of(cause),
                    cause);
        }
    }

    public DeadLetterSender(
            DispatchSettings settings,
            DeadLetterFormat format,
            @Nullable CallObserver observer,
            PenstockThreads threads) {
        this.settings = settings;
        this.format = format;
        this.observer = observer;
        thread = threads.onDemandTimer(settings.id() + "-dead-letters");
    }

    /**
     * Makes one try.
     *
     * @param block holds the record at {@code index}, and must not change until {@code done} is called
     * @param done gets null once the broker has the letter; never called on the caller's thread
     */
    public void send(
            RecordBlock block, int index, RecordInfo info, Diagnosis diagnosis, Consumer<@Nullable Throwable> done) {
        thread.execute(() -> {
            String topic = format.topicFor(info.topic());
            CompletableFuture<Void> stored = new CompletableFuture<>();
            unanswered.incrementAndGet();
            stored.whenComplete((ignored, error) -> unanswered.decrementAndGet());
            CallObserver.Span span = null;
            try {
                Headers headers = format.headers(block.headers(index), info, diagnosis);
                span = observer == null ? null : observer.deadLetter(info, topic, headers);
                Integer partition = info.partition() < partitionCount(topic) ? info.partition() : null;
                produce(
                        new ProducerRecord<>(topic, partition, null, block.key(index), block.value(index), headers),
                        stored);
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

    private void produce(ProducerRecord<byte[], byte[]> letter, CompletableFuture<Void> stored) {
        producer().send(letter, (metadata, error) -> {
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
        usedLately = true;
        if (producer == null) {
            producer = DeadLetterProducer.create(settings);
            closeProducerWhenIdle();
        }
        return producer;
    }

    private void closeProducerWhenIdle() {
        thread.schedule(
                () -> {
                    if (usedLately || unanswered.get() > 0) {
                        usedLately = false;
                        closeProducerWhenIdle();
                    } else {
                        closeProducer();
                    }
                },
                IDLE_SECONDS,
                TimeUnit.SECONDS);
    }

    private void closeProducer() {
        if (producer != null) {
            producer.close(Duration.ofMillis(100));
            producer = null;
        }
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
        CompletableFuture<Void> closed = CompletableFuture.runAsync(this::closeProducer, thread);
        thread.shutdown();
        return closed;
    }
}
