package io.penstock.internal.dispatch.simulation;

import io.penstock.internal.dispatch.produce.ResultSender;
import io.penstock.internal.dispatch.produce.SendOutcome;
import io.penstock.internal.dispatch.produce.TransactionSender;
import io.penstock.internal.dispatch.simulation.SimulatedLog.Entry;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.OffsetMetadataTooLarge;

/**
 * The topics that results and dead letters go to, as a {@code read_committed} reader sees them. It holds each write against
 * the promises for results, and fails, aborts or leaves in doubt as the seed says.
 */
final class SimulatedOutput implements ResultSender, TransactionSender {

    private static final Exception TROUBLE = new KafkaException("trouble");

    private final Agenda agenda;
    private final Scenario scenario;
    private final SimulatedGroup group;
    private final Map<ProducerRecord<byte[], byte[]>, Origin> origins = new IdentityHashMap<>();
    private long troubledUntil;

    /** The supplier says whether the call that made it has succeeded. */
    private record Origin(Ledger ledger, Entry entry, BooleanSupplier isLegitimate) {}

    SimulatedOutput(Agenda agenda, Scenario scenario, SimulatedGroup group) {
        this.agenda = agenda;
        this.scenario = scenario;
        this.group = group;
    }

    ProducerRecord<byte[], byte[]> result(Ledger ledger, Entry entry, BooleanSupplier isLegitimate) {
        ProducerRecord<byte[], byte[]> result = new ProducerRecord<>("results", new byte[8]);
        origins.put(result, new Origin(ledger, entry, isLegitimate));
        return result;
    }

    void troubleFor(long nanos) {
        troubledUntil = agenda.nanos() + nanos;
    }

    private boolean fails() {
        boolean fails = agenda.nanos() < troubledUntil && !agenda.oneIn(3);
        if (fails) {
            group.excuseRepeats();
        }
        return fails;
    }

    private CompletableFuture<SendOutcome> later(Supplier<SendOutcome> outcome) {
        CompletableFuture<SendOutcome> answer = new CompletableFuture<>();
        long nanos = agenda.dice.nextLong((agenda.oneIn(8) ? 80 : 3) * Agenda.MILLISECOND);
        agenda.after(nanos, () -> answer.complete(outcome.get()));
        return answer;
    }

    @Override
    public CompletableFuture<SendOutcome> send(List<ProducerRecord<byte[], byte[]>> results) {
        return later(() -> {
            boolean fails = fails();
            List<ProducerRecord<byte[], byte[]>> stored =
                    fails ? results.subList(0, agenda.dice.nextInt(results.size())) : results;
            stored.forEach(this::store);
            Set<ProducerRecord<byte[], byte[]>> identities = Collections.newSetFromMap(new IdentityHashMap<>());
            identities.addAll(stored);
            return fails ? new SendOutcome.Failed(TROUBLE, identities) : new SendOutcome.Stored();
        });
    }

    @Override
    public CompletableFuture<SendOutcome> tryOut(List<ProducerRecord<byte[], byte[]>> results) {
        return send(results);
    }

    @Override
    public CompletableFuture<SendOutcome> commit(
            List<ProducerRecord<byte[], byte[]>> results,
            Map<TopicPartition, OffsetAndMetadata> offsets,
            ConsumerGroupMetadata member) {
        return later(() -> {
            int longest = offsets.values().stream()
                    .mapToInt(commit -> commit.metadata().length())
                    .max()
                    .orElseThrow();
            if (!group.isCurrent(member)) {
                return new SendOutcome.Failed(new CommitFailedException(), Set.of());
            }
            if (longest > scenario.metadataChars()) {
                offsets.forEach((partition, commit) -> {
                    if (commit.metadata().length() == longest) {
                        group.expectRestart(partition);
                    }
                });
                return new SendOutcome.Failed(new OffsetMetadataTooLarge(), Set.of());
            }
            return fails() ? misfire(results, offsets) : apply(results, offsets);
        });
    }

    private SendOutcome misfire(
            List<ProducerRecord<byte[], byte[]>> results, Map<TopicPartition, OffsetAndMetadata> offsets) {
        int kind = agenda.dice.nextInt(4);
        if (kind == 0 && !results.isEmpty()) {
            ProducerRecord<byte[], byte[]> refused = results.get(agenda.dice.nextInt(results.size()));
            group.expectRestart(origins.get(refused).ledger().log.partition);
            return new SendOutcome.Refused(TROUBLE, refused, Set.of());
        }
        if (kind == 1) {
            apply(results, offsets);
        } else if (kind != 3) {
            // Dispatch cannot tell an aborted commit from a stored one where the broker says the same already.
            offsets.forEach(group::commitIfUnchanged);
        }
        return kind == 3 ? new SendOutcome.Failed(TROUBLE, Set.of()) : new SendOutcome.Unknown(TROUBLE);
    }

    private SendOutcome apply(
            List<ProducerRecord<byte[], byte[]>> results, Map<TopicPartition, OffsetAndMetadata> offsets) {
        results.forEach(this::store);
        offsets.forEach(group::commitTransaction);
        return new SendOutcome.Stored();
    }

    @Override
    public void prepare() {
        // There is no connection to make.
    }

    @Override
    public CompletableFuture<SendOutcome> settle() {
        return later(() -> fails() ? new SendOutcome.NotBegun(TROUBLE) : new SendOutcome.Stored());
    }

    private void store(ProducerRecord<byte[], byte[]> result) {
        Origin origin = origins.get(result);
        if (!origin.isLegitimate().getAsBoolean()) {
            throw new AssertionError("a call that has not succeeded has a result: " + origin.entry());
        }
        origin.ledger().published(origin.entry());
    }
}
