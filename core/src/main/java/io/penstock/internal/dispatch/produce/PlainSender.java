package io.penstock.internal.dispatch.produce;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Writes results outside any transaction. Its producer's thread owns all state. */
final class PlainSender implements ResultSender {

    private final ResultProducer producer;
    private final ResultChecks checks;
    private final Map<String, Object> config;

    PlainSender(ResultProducer producer, ResultChecks checks, Map<String, Object> config) {
        this.producer = producer;
        this.checks = checks;
        this.config = config;
    }

    @Override
    public CompletableFuture<SendOutcome> send(List<ProducerRecord<byte[], byte[]>> results) {
        return producer.attempt(() -> write(results, false));
    }

    @Override
    public CompletableFuture<SendOutcome> tryOut(List<ProducerRecord<byte[], byte[]>> results) {
        return producer.attempt(() -> write(results, true));
    }

    private SendOutcome write(List<ProducerRecord<byte[], byte[]>> results, boolean unproven) {
        SendOutcome obstacle = producer.findObstacle(results);
        if (obstacle != null) {
            return obstacle;
        }
        producer.open(config, made -> {});
        SendOutcome outcome = producer.write(results, DeadLetterProducer.SILENCE_LIMIT, () -> {});
        if (outcome instanceof SendOutcome.Refused refused) {
            checks.refused(refused, false);
        } else if (outcome instanceof SendOutcome.Failed) {
            producer.discard();
        } else if (unproven) {
            results.forEach(result -> checks.limitsOf(result.topic()).accepted(result));
        }
        return outcome;
    }
}
