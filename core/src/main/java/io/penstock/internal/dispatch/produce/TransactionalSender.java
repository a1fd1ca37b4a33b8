package io.penstock.internal.dispatch.produce;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.support.Causes;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.protocol.Errors;

/**
 * Runs one member's transactions. Its id stays the same, so a new producer ends whatever an old one left open, and fences
 * that one's late requests. That is the cure for every error. Its producer's thread owns all state.
 */
final class TransactionalSender implements TransactionSender {

    private final ResultProducer producer;
    private final ResultChecks checks;

    /** The usual settings, and then those for a dead letter that only fits when it is compressed. */
    private final List<Map<String, Object>> configs;

    private final Duration timeout;

    TransactionalSender(ResultProducer producer, ResultChecks checks, Map<String, Object> config) {
        this.producer = producer;
        this.checks = checks;
        configs = List.of(
                config, ProducerSettings.compressing(config, "gzip"), ProducerSettings.compressing(config, "zstd"));
        timeout = ProducerSettings.transactionTimeout(config);
    }

    @Override
    public CompletableFuture<SendOutcome> commit(
            List<ProducerRecord<byte[], byte[]>> results,
            Map<TopicPartition, OffsetAndMetadata> offsets,
            ConsumerGroupMetadata member) {
        return producer.attempt(() -> {
            SendOutcome obstacle = producer.findObstacle(results);
            return obstacle != null ? obstacle : transactCompressingIfNeeded(results, offsets, member);
        });
    }

    private SendOutcome transactCompressingIfNeeded(
            List<ProducerRecord<byte[], byte[]>> results,
            Map<TopicPartition, OffsetAndMetadata> offsets,
            ConsumerGroupMetadata member) {
        int level = 0;
        SendOutcome outcome = transact(configs.get(level), results, offsets, member);
        while (isOversizedLetter(outcome) && ++level < configs.size()) {
            SendOutcome compressed = transact(configs.get(level), results, offsets, member);
            // A codec that cannot be loaded must not hide the refusal.
            Throwable cause = compressed.cause();
            outcome = cause != null && Causes.find(cause, LinkageError.class).isPresent() ? outcome : compressed;
        }
        if (outcome instanceof SendOutcome.Refused refused) {
            checks.refused(refused, level > 0);
        }
        return outcome;
    }

    private static boolean isOversizedLetter(SendOutcome outcome) {
        return outcome instanceof SendOutcome.Refused refused
                && refused.result() instanceof DeadLetter
                && TopicLimits.isAboutSize(refused.cause());
    }

    private SendOutcome transact(
            Map<String, Object> config,
            List<ProducerRecord<byte[], byte[]>> results,
            Map<TopicPartition, OffsetAndMetadata> offsets,
            ConsumerGroupMetadata member) {
        Producer<byte[], byte[]> open = producer.open(config, this::initialize);
        open.beginTransaction();
        SendOutcome written = producer.write(results, timeout, () -> sendOffsets(open, offsets, member));
        if (written.cause() != null) {
            return abort(written);
        }
        double disconnects = producer.disconnects();
        try {
            open.commitTransaction();
        } catch (RuntimeException e) {
            producer.discard();
            return new SendOutcome.Unknown(e);
        }
        if (producer.disconnects() != disconnects) {
            // The commit may have been sent twice. Before KIP-890, the copy that is late would end the next
            // transaction.
            producer.discard();
        }
        return new SendOutcome.Stored();
    }

    private static void sendOffsets(
            Producer<byte[], byte[]> open,
            Map<TopicPartition, OffsetAndMetadata> offsets,
            ConsumerGroupMetadata member) {
        try {
            open.sendOffsetsToTransaction(offsets, member);
        } catch (KafkaException e) {
            // The producer tells of this error only in its text.
            throw Causes.message(e).contains(Errors.OFFSET_METADATA_TOO_LARGE.message())
                    ? Errors.OFFSET_METADATA_TOO_LARGE.exception()
                    : e;
        }
    }

    /** Nothing of a transaction that fails is stored, whatever the broker has acknowledged. */
    private SendOutcome abort(SendOutcome failure) {
        Throwable cause = requireNonNull(failure.cause());
        try {
            restart();
        } catch (RuntimeException e) {
            // The next attempt ends the transaction, unless its timeout does first.
            producer.discard();
        }
        return failure instanceof SendOutcome.Refused refused
                ? new SendOutcome.Refused(cause, refused.result(), Set.of())
                : new SendOutcome.Failed(cause, Set.of());
    }

    private void initialize(Producer<byte[], byte[]> made) {
        try {
            made.initTransactions();
        } catch (KafkaException e) {
            // Kafka's own text leaves out the id, which is what an ACL must cover.
            throw new KafkaException(
                    "Transactional id " + configs.get(0).get(ProducerConfig.TRANSACTIONAL_ID_CONFIG)
                            + " cannot be used: " + Causes.describe(e),
                    e);
        }
    }

    private void restart() {
        producer.discard();
        producer.open(configs.get(0), this::initialize);
    }

    @Override
    public void prepare() {
        producer.attempt(() -> {
            checks.prepare().join();
            restart();
            return new SendOutcome.Stored();
        });
    }

    @Override
    public CompletableFuture<SendOutcome> settle() {
        return producer.attempt(() -> {
            restart();
            return new SendOutcome.Stored();
        });
    }
}
