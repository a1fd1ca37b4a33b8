package io.penstock.internal.dispatch.produce;

import io.penstock.internal.dispatch.CallObserver;
import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.record.RecordBlock;
import io.penstock.internal.support.Causes;
import io.penstock.internal.support.LogBudget;
import io.penstock.internal.support.PenstockThreads;
import io.penstock.listener.RecordInfo;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends dead letters from a thread of its own, which owns the connections and this object's state. Neither thread nor
 * connections exist while there are no letters.
 */
public final class DeadLetterSender implements LetterPublisher {

    private static final Logger LOG = LoggerFactory.getLogger(DeadLetterSender.class);

    private static final long CHECK_INTERVAL_MS = 500;

    private final DispatchSettings settings;
    private final DeadLetterFormat format;
    private final @Nullable CallObserver observer;
    private final ScheduledExecutorService thread;
    private final DeadLetterTopics topics;
    private final DeadLetterProducers producers;
    private final LogBudget lines = new LogBudget(3);
    private final CompletableFuture<Void> closed = new CompletableFuture<>();

    /** The sends in progress. Whichever thread ends one removes it from this set. */
    private final Set<Try> underWay = ConcurrentHashMap.newKeySet();

    private volatile boolean closing;
    private boolean checking;
    private long usedAt;

    private record Try(CompletableFuture<Void> stored) {}

    /** A letter was not stored. The message names the topic and the cause. */
    public static final class NotSentException extends KafkaException {

        private static final long serialVersionUID = 1L;

        NotSentException(String topic, Throwable cause) {
            super(
                    "The dead letter could not be sent to " + topic
                            + " and is tried again. Check that the topic exists and accepts it, or set dead-letter.topic. "
                            + Causes.describe(cause),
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
        topics = new DeadLetterTopics(settings);
        producers = new DeadLetterProducers(settings, thread);
    }

    /**
     * Makes one try. After {@link #close}, it does nothing.
     *
     * @param block holds the record at {@code index}, and must not change until {@code done} is called
     * @param done gets null once the broker has the letter; never called on the caller's thread
     */
    @Override
    public void send(
            RecordBlock block,
            int index,
            RecordInfo info,
            FailureDescription diagnosis,
            Consumer<@Nullable Throwable> done) {
        thread.execute(() -> {
            String topic = format.topicFor(info.topic());
            CompletableFuture<Void> stored = new CompletableFuture<>();
            underWay.add(new Try(stored));
            stored.whenComplete((ignored, error) -> {
                underWay.remove(new Try(stored));
                done.accept(error == null ? null : report(info, topic, error));
            });
            try {
                requireOpen();
                keepChecking();
                Headers headers = format.headers(block.headers(index), info, diagnosis);
                observe(info, topic, headers, stored);
                write(topic, block, index, info.partition(), headers).whenComplete((ignored, error) -> {
                    if (error == null) {
                        stored.complete(null);
                    } else {
                        stored.completeExceptionally(Causes.unwrap(error));
                    }
                });
            } catch (RuntimeException | Error e) {
                stored.completeExceptionally(e);
            }
        });
    }

    private void observe(RecordInfo info, String topic, Headers headers, CompletableFuture<Void> stored) {
        if (observer != null) {
            CallObserver.Span span = observer.deadLetter(info, topic, headers);
            span.leaveThread();
            stored.whenComplete((ignored, error) -> span.end(error));
        }
    }

    private CompletableFuture<Void> write(
            String topic, RecordBlock block, int index, int sourcePartition, Headers headers) {
        return topics.partitionCount(topic)
                .thenComposeAsync(
                        count -> producers.send(() -> {
                            requireOpen();
                            Integer partition = sourcePartition < count ? sourcePartition : null;
                            return new ProducerRecord<>(
                                    topic, partition, null, block.key(index), block.value(index), headers);
                        }),
                        thread);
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
        topics.disconnect();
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
    @Override
    public CompletableFuture<Void> close() {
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
