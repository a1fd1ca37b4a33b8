package io.penstock.internal.dispatch.produce;

import io.penstock.internal.dispatch.CallObserver;
import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.record.RecordBlock;
import io.penstock.internal.support.PenstockThreads;
import io.penstock.listener.RecordInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/**
 * One listener's way out to Kafka, on Kafka's own producer. Results and dead letters share its settings and what it knows
 * of topics. Under exactly-once they also share each member's producer. Otherwise letters have their own, so that neither
 * kind waits for the other's topic. The list of producers is guarded by this object's monitor.
 */
public final class KafkaPublisher implements Publisher {

    private final DispatchSettings settings;
    private final PenstockThreads threads;
    private final ScheduledExecutorService timer;
    private final OutputTopics topics;
    private final ResultChecks checks;
    private final DeadLetterSender letters;
    private final List<ResultProducer> producers = new ArrayList<>();

    public KafkaPublisher(
            DispatchSettings settings,
            DeadLetterFormat format,
            @Nullable CallObserver observer,
            PenstockThreads threads) {
        this.settings = settings;
        this.threads = threads;
        timer = threads.onDemandTimer(settings.id() + "-publisher");
        topics = new OutputTopics(settings, timer);
        checks = new ResultChecks(settings, topics::facts);
        letters = new DeadLetterSender(settings, format, observer, topics, checks, threads);
    }

    @Override
    public CompletableFuture<List<ProducerRecord<byte[], byte[]>>> sendLetter(
            RecordBlock block, int index, RecordInfo info, FailureDescription diagnosis) {
        return letters.send(block, index, info, diagnosis);
    }

    @Override
    public boolean admits(List<ProducerRecord<byte[], byte[]>> results) {
        return checks.admits(results);
    }

    @Override
    public CompletableFuture<Boolean> check(List<ProducerRecord<byte[], byte[]>> results) {
        return checks.check(results);
    }

    @Override
    public ResultSender resultSender(String clientId) {
        return new PlainSender(newProducer(), checks, ProducerSettings.results(settings, clientId));
    }

    @Override
    public TransactionSender transactionSender(String clientId, @Nullable String instanceId) {
        return new TransactionalSender(
                newProducer(), checks, ProducerSettings.transactions(settings, clientId, instanceId));
    }

    private synchronized ResultProducer newProducer() {
        ResultProducer producer =
                new ResultProducer(checks, threads.onDemand(settings.id() + "-results-" + producers.size()), timer);
        producers.add(producer);
        return producer;
    }

    @Override
    public synchronized CompletableFuture<Void> close() {
        CompletableFuture<?>[] closing = Stream.concat(
                        Stream.of(letters.close()), producers.stream().map(ResultProducer::close))
                .toArray(CompletableFuture<?>[]::new);
        topics.close();
        timer.shutdown();
        return CompletableFuture.allOf(closing);
    }
}
