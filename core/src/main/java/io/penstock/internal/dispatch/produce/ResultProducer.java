package io.penstock.internal.dispatch.produce;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One member's Kafka producer for results, which is made when needed and replaced when it may be broken. Owned by the
 * thread that runs each {@link #attempt}.
 */
final class ResultProducer {

    private static final Logger LOG = LoggerFactory.getLogger(ResultProducer.class);

    private final ResultChecks checks;
    private final ProducerThread thread;

    private @Nullable Producer<byte[], byte[]> producer;
    private Map<String, Object> config = Map.of();
    private @Nullable DoubleSupplier disconnects;

    ResultProducer(ResultChecks checks, ExecutorService executor, ScheduledExecutorService timer) {
        this.checks = checks;
        thread = new ProducerThread(executor, timer, this::discard);
    }

    /** Runs the task on this producer's thread. What it throws means that it has sent nothing. */
    CompletableFuture<SendOutcome> attempt(Supplier<SendOutcome> task) {
        return thread.<SendOutcome>run(() -> {
            try {
                return thread.isClosed() ? new SendOutcome.NotBegun(stopped()) : task.get();
            } catch (RuntimeException | LinkageError e) {
                discard();
                return new SendOutcome.NotBegun(e);
            }
        });
    }

    private static KafkaException stopped() {
        return new KafkaException("The listener has stopped");
    }

    CompletableFuture<Void> close() {
        return thread.close();
    }

    /** Null if the results' topics and partitions exist. A producer would have the former created, and wait for the latter. */
    @Nullable
    SendOutcome findObstacle(List<ProducerRecord<byte[], byte[]>> results) {
        if (producer != null && checks.allTopicsExist()) {
            return null;
        }
        Set<String> seen = new HashSet<>();
        for (ProducerRecord<byte[], byte[]> result : results) {
            String topic = result.topic();
            if (seen.add(topic)) {
                TopicLimits limits = checks.limitsOf(topic);
                Throwable trouble = producer == null || limits.facts() == null
                        ? checks.refresh(topic).join()
                        : null;
                if (trouble != null) {
                    return trouble instanceof TopicUnavailableException && !checks.isAwaited(topic)
                            ? new SendOutcome.Refused(trouble, result, Set.of())
                            : new SendOutcome.NotBegun(trouble);
                }
            }
            if (result.partition() != null && !(result instanceof DeadLetter)) {
                ResultRefusedException objection = checks.limitsOf(topic).objectionTo(result);
                if (objection != null) {
                    return new SendOutcome.Refused(objection, result, Set.of());
                }
            }
        }
        return null;
    }

    /**
     * The producer with these settings.
     *
     * @param initialize is run for a new one
     */
    Producer<byte[], byte[]> open(Map<String, Object> wanted, Consumer<Producer<byte[], byte[]>> initialize) {
        Map<String, Object> fitted = ProducerSettings.withBatchesUpTo(wanted, checks.maxBatchBytes());
        if (producer == null || !fitted.equals(config)) {
            discard();
            if (thread.isClosed()) {
                throw stopped();
            }
            config = fitted;
            Producer<byte[], byte[]> made =
                    new KafkaProducer<>(fitted, new ByteArraySerializer(), new ByteArraySerializer());
            producer = made;
            disconnects = ProducerMetrics.total(made, "connection-close-total");
            initialize.accept(made);
        }
        return requireNonNull(producer);
    }

    /**
     * Sends the results through the open producer, and waits until the broker has answered for each.
     *
     * @param meanwhile runs while the last of them are on their way, unless one has failed already
     */
    SendOutcome write(List<ProducerRecord<byte[], byte[]>> results, Duration limit, Runnable meanwhile) {
        Producer<byte[], byte[]> open = requireNonNull(producer);
        SentResults sent = new SentResults(results);
        try {
            thread.within(limit, () -> {
                sent.sendWith(open, ProducerSettings.batchBytes(config));
                if (!sent.hasFailed()) {
                    meanwhile.run();
                }
                open.flush();
            });
        } catch (InterruptException e) {
            sent.fail(new org.apache.kafka.common.errors.TimeoutException(
                    "The broker did not take " + results.size() + " results within " + limit.toSeconds() + " s"));
        } catch (RuntimeException | LinkageError e) {
            sent.fail(e);
        }
        return sent.outcome();
    }

    /** How many of the open producer's connections have been closed. */
    double disconnects() {
        return requireNonNull(disconnects).getAsDouble();
    }

    /** Fails what is under way. The next {@link #open} makes a new producer. */
    void discard() {
        Producer<byte[], byte[]> closing = producer;
        producer = null;
        if (closing != null) {
            Thread.interrupted();
            try {
                closing.close(Duration.ZERO);
            } catch (RuntimeException e) {
                // This may follow a commit, whose outcome it must not change.
                LOG.debug("A producer did not close cleanly", e);
            }
        }
    }
}
