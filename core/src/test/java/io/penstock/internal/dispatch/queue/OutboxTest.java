package io.penstock.internal.dispatch.queue;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

class OutboxTest {

    private final List<Boolean> announcements = new ArrayList<>();
    private final ResultBudget budget = new ResultBudget(() -> 80_000);
    private final Outbox.Carrier carrier = new Outbox.Carrier() {
        @Override
        public void resultsWait(boolean plenty) {
            announcements.add(plenty);
        }

        @Override
        public CompletableFuture<Boolean> tryOut(List<ProducerRecord<byte[], byte[]>> results) {
            throw new UnsupportedOperationException();
        }
    };
    private final Outbox outbox = new Outbox(budget, carrier);

    private static ProducerRecord<byte[], byte[]> add(Outbox target, int bytes) {
        ProducerRecord<byte[], byte[]> result = new ProducerRecord<>("results", new byte[bytes]);
        QueuedRecord record = new QueuedRecord(new RecordChunk());
        record.setResults(List.of(result));
        target.collect(TakenRecords.of(record), 0, 1);
        return result;
    }

    @Test
    void anAttemptThatFailsIsRepeatedWithWhatHasComeSince() {
        ProducerRecord<byte[], byte[]> first = add(outbox, 1);
        ProducerRecord<byte[], byte[]> second = add(outbox, 2);
        outbox.seal(5);
        ProducerRecord<byte[], byte[]> third = add(outbox, 3);

        assertThat(outbox.failed("down", Set.of(first))).isEqualTo(1);

        assertThat(outbox.seal(9)).containsExactly(second, third);
        assertThat(outbox.triedSince()).isEqualTo(5);
        assertThat(outbox.stored()).isEqualTo(2);
        assertThat(outbox.isSettled()).isTrue();
        assertThat(budget.used()).isZero();
        assertThat(budget.waitingResults()).isZero();
    }

    @Test
    void aFullOutboxLeavesOthersTheirShareAndTellsWhenItHasRoom() {
        Outbox other = new Outbox(budget, carrier);
        AtomicInteger told = new AtomicInteger();
        outbox.observe(told::incrementAndGet);

        add(outbox, 100);
        add(outbox, 100);
        add(outbox, 71_000);
        add(other, 1000);

        assertThat(outbox.isFull()).isTrue();
        assertThat(other.isFull()).isFalse();
        assertThat(announcements).containsExactly(false, true, false);
        outbox.seal(1);
        outbox.stored();
        assertThat(outbox.isFull()).isFalse();
        assertThat(told).hasValue(1);
    }

    @Test
    void aClosedOutboxTakesNothingMore() {
        add(outbox, 10);
        outbox.seal(1);
        add(outbox, 10);

        outbox.close();
        add(outbox, 10);

        assertThat(outbox.stored()).isZero();
        assertThat(budget.used()).isZero();
        assertThat(budget.waitingResults()).isZero();
    }
}
