package io.penstock.internal.dispatch.produce;

import io.penstock.internal.dispatch.CallObserver;
import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.record.RecordBlock;
import io.penstock.internal.support.Causes;
import io.penstock.internal.support.LogBudget;
import io.penstock.internal.support.PenstockThreads;
import io.penstock.listener.RecordInfo;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends dead letters, or prepares them for a transaction, from a thread of its own, which owns the connections and this object's state. Neither thread nor
 * connections exist while there are no letters.
 */
final class DeadLetterSender {

    private static final Logger LOG = LoggerFactory.getLogger(DeadLetterSender.class);

    private static final long CHECK_INTERVAL_MS = 500;

    private final DispatchSettings settings;
    private final DeadLetterFormat format;
    private final @Nullable CallObserver observer;
    private final ScheduledExecutorService thread;
    private final OutputTopics topics;
    private final ResultChecks checks;
    private final DeadLetterProducers producers;
    private final LogBudget lines = new LogBudget(3);
    private final CompletableFuture<Void> closed = new CompletableFuture<>();

    /** The sends in progress. Whichever thread ends one removes it from this set. */
    private final Set<Try> underWay = ConcurrentHashMap.newKeySet();

    private volatile boolean closing;
    private boolean checking;
    private long usedAt;

    private record Try(CompletableFuture<?> stored) {}

    /** A letter was not stored. The message names the topic and the cause. */
    static final class NotSentException extends KafkaException {

        private static final long serialVersionUID = 1L;

        NotSentException(String topic, Throwable cause) {
            super(
                    "The dead letter could not be sent to " + topic
                            + " and is tried again. Check that the topic exists and accepts it, or set dead-letter.topic. "
                            + Causes.describe(cause),
                    cause);
        }
    }

    DeadLetterSender(
            DispatchSettings settings,
            DeadLetterFormat format,
            @Nullable CallObserver observer,
            OutputTopics topics,
            ResultChecks checks,
            PenstockThreads threads) {
        this.settings = settings;
        this.format = format;
        this.observer = observer;
        thread = threads.onDemandTimer(settings.id() + "-dead-letters");
        this.topics = topics;
        this.checks = checks;
        producers = new DeadLetterProducers(settings, thread);
    }

    /** See {@link Publisher#sendLetter}. After {@link #close}, it does nothing. */
    CompletableFuture<List<ProducerRecord<byte[], byte[]>>> send(
            RecordBlock block, int index, RecordInfo info, FailureDescription diagnosis) {
        String topic = format.topicFor(info.topic());
        CompletableFuture<List<ProducerRecord<byte[], byte[]>>> stored = new CompletableFuture<>();
        thread.execute(() -> {
            underWay.add(new Try(stored));
            stored.whenComplete((ignored, error) -> underWay.remove(new Try(stored)));
            try {
                requireOpen();
                keepChecking();
                Headers headers = format.headers(block.headers(index), info, diagnosis);
                observe(info, topic, headers, stored);
                write(topic, block, index, info.partition(), headers).whenComplete((unsent, error) -> {
                    if (error == null) {
                        stored.complete(unsent);
                    } else {
                        stored.completeExceptionally(Causes.unwrap(error));
                    }
                });
            } catch (RuntimeException | Error e) {
                stored.completeExceptionally(e);
            }
        });
        return stored.exceptionallyCompose(error -> CompletableFuture.failedFuture(report(info, topic, error)));
    }

    private void observe(RecordInfo info, String topic, Headers headers, CompletableFuture<?> stored) {
        if (observer != null) {
            CallObserver.Span span = observer.deadLetter(info, topic, headers);
            span.leaveThread();
            stored.whenComplete((ignored, error) -> span.end(error));
        }
    }

    private CompletableFuture<List<ProducerRecord<byte[], byte[]>>> write(
            String topic, RecordBlock block, int index, int sourcePartition, Headers headers) {
        return topics.partitionCount(topic)
                .thenComposeAsync(
                        count -> {
                            Supplier<ProducerRecord<byte[], byte[]>> letter = () -> {
                                requireOpen();
                                return new DeadLetter(
                                        topic,
                                        sourcePartition < count ? sourcePartition : null,
                                        block.key(index),
                                        block.value(index),
                                        headers);
                            };
                            return settings.output().transactional()
                                    ? forATransaction(letter.get())
                                    : producers.send(letter).thenApply(stored -> List.of());
                        },
                        thread);
    }

    /** A letter that the broker has just refused would abort the next transaction too. */
    private CompletableFuture<List<ProducerRecord<byte[], byte[]>>> forATransaction(
            ProducerRecord<byte[], byte[]> letter) {
        Throwable refusal = checks.limitsOf(letter.topic()).refusalOf(letter, System::nanoTime);
        return refusal == null
                ? CompletableFuture.completedFuture(List.of(letter))
                : CompletableFuture.failedFuture(refusal);
    }

    private void requireOpen() {
        if (closing) {
            throw new KafkaException("The listener has stopped");
        }
    }

    private void keepChecking() {
        usedAt = System.nanoTime();
        if (!checking) {
            checking = true;
            thread.schedule(this::check, CHECK_INTERVAL_MS, TimeUnit.MILLISECONDS);
        }
    }

    private void check() {
        checking = !underWay.isEmpty() || System.nanoTime() - usedAt < DeadLetterProducer.IDLE_NANOS;
        if (checking) {
            thread.schedule(this::check, CHECK_INTERVAL_MS, TimeUnit.MILLISECONDS);
            producers.all().forEach(DeadLetterProducer::check);
        } else {
            disconnect();
        }
    }

    private void disconnect() {

        producers.all().forEach(DeadLetterProducer::disconnect);
    }

    private NotSentException report(RecordInfo record, String topic, Throwable cause) {
        NotSentException failure = new NotSentException(topic, cause);
        if (!closing && lines.allowsLine()) {
            LOG.error("[{}] {} stays unfinished. {}", settings.id(), record, failure.getMessage());
        }
        return failure;
    }

    /** Letters not yet acknowledged are given up; their records are uncommitted. */
    CompletableFuture<Void> close() {
        closing = true;
        thread.execute(() -> {
            try {
                underWay.forEach(
                        open -> open.stored().completeExceptionally(new KafkaException("The listener has stopped")));
                producers.close();
                disconnect();
            } finally {
                thread.shutdown();
                closed.complete(null);
            }
        });
        return closed.copy();
    }
}
