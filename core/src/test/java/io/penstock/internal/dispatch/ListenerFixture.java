package io.penstock.internal.dispatch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.internal.dispatch.runtime.ListenerRuntimes;
import io.penstock.internal.subscription.Subscription;
import io.penstock.listener.FailurePolicy;
import io.penstock.listener.RebalanceListener;
import io.penstock.testkit.KafkaCluster;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;

/** A topic, a group and listeners for one test, on the shared broker. */
abstract class ListenerFixture {

    static final Duration PATIENCE = Duration.ofSeconds(60);

    final KafkaCluster kafka = KafkaCluster.shared();
    final String group = KafkaCluster.uniqueName("group");

    /** The records whose calls have returned normally. */
    final Queue<Seen> handled = new ConcurrentLinkedQueue<>();

    final RecordedEvents events = new RecordedEvents(() -> {});

    /** Opens when the test ends, at the latest. */
    final CountDownLatch gate = new CountDownLatch(1);

    String topic;

    private final List<ListenerRuntime> runtimes = new ArrayList<>();

    interface Body<T> {
        void run(T input) throws Throwable;
    }

    @AfterEach
    void stopListeners() {
        gate.countDown();
        runtimes.stream().map(ListenerRuntime::stop).toList().forEach(CompletableFuture::join);
    }

    static ConditionFactory eventually() {
        return Awaitility.await().atMost(PATIENCE).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(10));
    }

    void createTopic(int partitions) {
        topic = kafka.createTopic(partitions);
    }

    void createDeadLetterTopic() {
        kafka.createTopic(new NewTopic(topic + "-dlt", 1, (short) 1));
    }

    TopicPartition partition(int number) {
        return new TopicPartition(topic, number);
    }

    /** Record number i has the value i. */
    void send(int partition, int from, int to, IntFunction<String> key) {
        kafka.sendAll(IntStream.range(from, to)
                .mapToObj(i -> record(partition, key.apply(i), String.valueOf(i)))
                .toList());
    }

    void send(int partition, int from, int to) {
        send(partition, from, to, String::valueOf);
    }

    ProducerRecord<byte[], byte[]> record(Integer partition, String key, String value) {
        return new ProducerRecord<>(topic, partition, key == null ? null : key.getBytes(UTF_8), value.getBytes(UTF_8));
    }

    DispatchSettings.Builder settings(Mode mode) {
        return mode.settings(kafka.bootstrapServers(), group, Subscription.topics(List.of(topic)))
                .properties(Map.of("heartbeat.interval.ms", 50));
    }

    RecordHandler each(Body<Seen> body) {
        return call -> {
            Seen seen = Seen.of(call, 0);
            body.run(seen);
            handled.add(seen);
            return null;
        };
    }

    RecordHandler recording() {
        return each(seen -> {});
    }

    RecordHandler failing(Predicate<Seen> when) {
        return each(seen -> {
            if (when.test(seen)) {
                throw new IllegalStateException("refused " + seen.offset());
            }
        });
    }

    RecordHandler batches(Body<List<Seen>> body) {
        return new RecordHandler() {
            @Override
            public CompletionStage<?> handle(Call call) throws Throwable {
                List<Seen> batch = Seen.all(call);
                body.run(batch);
                handled.addAll(batch);
                return null;
            }

            @Override
            public boolean takesBatches() {
                return true;
            }
        };
    }

    /** The first batch blocks, and returns as if all were well when it is interrupted. */
    RecordHandler swallowingAnInterrupt(AtomicInteger firstSize) {
        return batches(batch -> {
            try {
                if (firstSize.compareAndSet(0, batch.size())) {
                    gate.await();
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        });
    }

    ListenerRuntime create(
            DispatchSettings.Builder settings,
            RecordHandler handler,
            FailurePolicy policy,
            RebalanceListener... listeners) {
        ListenerRuntime runtime = ListenerRuntimes.create(
                settings.build(), handler, new DispatchHooks(policy, List.of(listeners), events, null, null));
        runtimes.add(runtime);
        return runtime;
    }

    ListenerRuntime start(DispatchSettings.Builder settings, RecordHandler handler, RebalanceListener... listeners) {
        ListenerRuntime runtime = create(settings, handler, null, listeners);
        runtime.start();
        return runtime;
    }

    static void catchUp(ListenerRuntime runtime) {
        runtime.awaitCaughtUp(PATIENCE).join();
    }

    void awaitHandled(int count) {
        eventually().untilAsserted(() -> assertThat(handled.size()).isEqualTo(count));
    }

    void awaitCommitted(int partition, long offset) {
        eventually().untilAsserted(() -> assertThat(committed(partition)).isEqualTo(offset));
    }

    long committed(int partition) {
        return kafka.committed(group, partition(partition));
    }

    /** Waits until the first partition's status meets the condition. */
    static ListenerStatus.Partition awaitStatus(
            ListenerRuntime runtime, Predicate<ListenerStatus.Partition> condition) {
        return eventually()
                .until(() -> runtime.status().partitions(), all -> !all.isEmpty() && condition.test(all.get(0)))
                .get(0);
    }

    static ListenerStatus.Partition awaitAttempts(ListenerRuntime runtime, long offset, int attempts) {
        return awaitStatus(
                runtime,
                status -> status.oldest() != null
                        && status.oldest().offset() == offset
                        && status.oldest().attempts() >= attempts);
    }

    List<Long> handledOffsets() {
        return handled.stream().map(Seen::offset).toList();
    }

    static List<Long> range(long from, long to) {
        return LongStream.range(from, to).boxed().toList();
    }

    void assertOnceAndInKeyOrder(int count) {
        assertThat(handled.size()).isEqualTo(count);
        assertThat(handled.stream()
                        .map(seen -> seen.partition() + "@" + seen.offset())
                        .distinct()
                        .count())
                .isEqualTo(count);
        handled.stream()
                .collect(Collectors.groupingBy(
                        seen -> seen.partition() + "/" + seen.key(),
                        Collectors.mapping(Seen::offset, Collectors.toList())))
                .forEach((key, offsets) -> assertThat(offsets).as(key).isSorted());
    }

    List<ConsumerRecord<byte[], byte[]>> deadLetters() {
        return DeadLetters.of(kafka, topic);
    }
}
