package io.penstock.client;

import static io.penstock.client.Client.PATIENCE;
import static io.penstock.client.Client.pollUntil;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * Runs a seeded sequence of calls on one consumer, and writes down what each gave. How much one poll returns is left to
 * the consumer, so a step polls until it has reached a definite point.
 */
final class RandomProgram {

    private static final int STEPS = 60;

    private final Random random;
    private final RandomLog log;
    private final String protocol;
    private final boolean subscribes;
    private final int maxPollRecords;
    private final String reset;
    private final List<String> transcript = new ArrayList<>();
    private Consumer<String, String> consumer;
    private Map<TopicPartition, Long> starts;
    private Map<TopicPartition, Long> ends;

    RandomProgram(long seed, RandomLog log, String protocol) {
        // Random's first values are alike for neighbouring seeds.
        this.random = new Random(new SplittableRandom(seed).nextLong());
        this.log = log;
        this.protocol = protocol;
        this.subscribes = random.nextBoolean();
        this.maxPollRecords = pick(List.of(1, 1, 7, 500));
        this.reset = pick(List.of("earliest", "earliest", "latest", "none"));
    }

    List<String> run(Client client) {
        Map<String, Object> settings = Client.settings(
                "group.protocol",
                protocol,
                "max.poll.records",
                maxPollRecords,
                "auto.offset.reset",
                reset,
                "isolation.level",
                pick(List.of("read_committed", "read_uncommitted")),
                "max.partition.fetch.bytes",
                pick(List.of(700, 5_000, 1 << 20)),
                PenstockConsumer.MAX_BUFFERED_BYTES_CONFIG,
                pick(List.of(64 << 10, 64 << 20)),
                "allow.auto.create.topics",
                false,
                "fetch.max.wait.ms",
                5,
                "retry.backoff.ms",
                10);
        try (Consumer<String, String> opened = client.open(settings)) {
            consumer = opened;
            starts = consumer.beginningOffsets(log.partitions());
            ends = consumer.endOffsets(log.partitions());
            note("bounds", () -> sorted(starts) + " " + sorted(ends));
            // Until it has found its coordinator, KafkaConsumer does not always wait for an asynchronous commit.
            note("committed", () -> sorted(consumer.committed(Set.copyOf(log.partitions()))));
            call("poll too early", () -> consumer.poll(Duration.ZERO));
            takePartitions();
            for (int i = 0; i < STEPS; i++) {
                step();
                note("state", () -> positions() + " paused " + sorted(consumer.paused()));
            }
            consumer.resume(consumer.assignment());
            readToEnd();
            commitAndReadBack();
        }
        return transcript;
    }

    private void step() {
        TopicPartition any = pick(log.partitions());
        TopicPartition owned = pick(sorted(consumer.assignment()));
        switch (random.nextInt(20)) {
            case 0, 1, 2, 3, 4 -> read(owned, 1 + random.nextInt(25));
            case 5 -> readToEnd();
            case 6, 7, 8 -> seek(any);
            case 9 -> {
                List<TopicPartition> which = random.nextInt(4) == 0 ? List.of() : List.of(owned);
                if (random.nextInt(3) == 0) {
                    call("seekToEnd " + which, () -> consumer.seekToEnd(which));
                } else {
                    call("seekToBeginning " + which, () -> consumer.seekToBeginning(which));
                }
            }
            case 10 -> call("pause " + any, () -> consumer.pause(List.of(any)));
            case 11 -> call("resume " + any, () -> consumer.resume(List.of(any)));
            case 12 -> commitAndReadBack();
            case 13 -> commitChosenOffset(any);
            case 14 -> {
                long time = log.firstTime() + random.nextInt(RandomLog.TIME_SPAN * 11 / 10);
                note("offsetsForTimes", () -> consumer.offsetsForTimes(Map.of(any, time)));
            }
            case 15 -> takePartitions();
            case 16 -> leaveTheLog(owned);
            case 17 -> describe();
            default -> misuse(any);
        }
    }

    private void takePartitions() {
        Set<TopicPartition> before = subscribes ? Set.of() : Set.copyOf(consumer.assignment());
        if (subscribes) {
            consumer.unsubscribe();
            consumer.subscribe(List.of(log.topic()), new ConsumerRebalanceListener() {
                @Override
                public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
                    transcript.add("assigned " + partitions);
                    consumer.pause(partitions);
                    placeIfNoPolicy(partitions);
                }

                @Override
                public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
                    transcript.add("revoked " + partitions + " at " + positions());
                }
            });
            pollUntil(consumer, records -> consumer.paused().size() == RandomLog.PARTITIONS);
            consumer.resume(log.partitions());
        } else {
            List<TopicPartition> chosen = new ArrayList<>(log.partitions());
            Collections.shuffle(chosen, random);
            consumer.assign(chosen.subList(0, 1 + random.nextInt(chosen.size())));
            placeIfNoPolicy(consumer.assignment().stream()
                    .filter(partition -> !before.contains(partition))
                    .toList());
        }
        note("took", () -> positions() + " of " + consumer.subscription());
    }

    private void placeIfNoPolicy(Collection<TopicPartition> added) {
        if (reset.equals("none")) {
            sorted(added).forEach(this::seek);
        }
    }

    private void seek(TopicPartition partition) {
        long offset = offsetIn(partition);
        boolean withEpoch = random.nextInt(4) == 0;
        call("seek " + partition + " to " + offset, () -> {
            if (withEpoch) {
                consumer.seek(partition, new OffsetAndMetadata(offset, Optional.of(0), "ignored"));
            } else {
                consumer.seek(partition, offset);
            }
        });
    }

    private void read(TopicPartition partition, int count) {
        alone(
                partition,
                () -> write(pollUntil(
                        consumer, records -> (maxPollRecords == 1 && records.size() == count) || isAtEnd(partition))));
    }

    private void readToEnd() {
        write(pollUntil(
                consumer,
                records -> consumer.assignment().stream()
                        .allMatch(partition -> consumer.paused().contains(partition) || isAtEnd(partition))));
    }

    private void leaveTheLog(TopicPartition partition) {
        long beyond = ends.get(partition) + 1 + random.nextInt(9);
        alone(partition, () -> {
            consumer.seek(partition, beyond);
            call("out of range", () -> write(pollUntil(consumer, records -> isAtEnd(partition))));
            note("position", () -> consumer.position(partition));
            seek(partition);
        });
    }

    private void alone(TopicPartition partition, Runnable action) {
        Set<TopicPartition> paused = Set.copyOf(consumer.paused());
        consumer.pause(consumer.assignment());
        consumer.resume(List.of(partition));
        action.run();
        consumer.resume(consumer.assignment());
        consumer.pause(paused);
    }

    private void commitAndReadBack() {
        if (random.nextBoolean()) {
            call("commitSync", consumer::commitSync);
        } else {
            consumer.commitAsync((offsets, error) -> transcript.add("callback " + sorted(offsets) + " " + error));
            call("commitSync of nothing", () -> consumer.commitSync(Map.of()));
        }
        note("committed", () -> sorted(consumer.committed(Set.copyOf(log.partitions()))));
    }

    private void commitChosenOffset(TopicPartition partition) {
        OffsetAndMetadata offset = new OffsetAndMetadata(offsetIn(partition), "ü".repeat(pick(List.of(0, 3, 5_000))));
        call("commitSync " + partition, () -> consumer.commitSync(Map.of(partition, offset)));
        note("committed", () -> consumer.committed(Set.of(partition)));
    }

    private void describe() {
        note(
                "partitionsFor",
                () -> consumer.partitionsFor(log.topic()).stream()
                        .map(Object::toString)
                        .sorted()
                        .toList());
        note("listTopics", () -> consumer.listTopics().get(log.topic()).size());
        note("partitionsFor a missing topic", () -> consumer.partitionsFor(log.topic() + "-missing"));
        note("endOffsets in no time", () -> consumer.endOffsets(log.partitions(), Duration.ZERO));
        note("is a member", () -> consumer.groupMetadata().generationId() > 0);
    }

    private void misuse(TopicPartition partition) {
        TopicPartition foreign = new TopicPartition(log.topic(), 99);
        List<Runnable> mistakes = List.of(
                () -> consumer.seek(partition, -1),
                () -> consumer.seek(foreign, 0),
                () -> consumer.seekToEnd(null),
                () -> consumer.seekToBeginning(List.of(foreign)),
                () -> consumer.position(foreign),
                () -> consumer.currentLag(foreign),
                () -> consumer.pause(List.of(foreign)),
                () -> consumer.poll(Duration.ofMillis(-1)),
                () -> consumer.offsetsForTimes(Map.of(partition, -5L)),
                () -> consumer.partitionsFor("not a topic"),
                () -> consumer.subscribe(List.of(" ")),
                () -> consumer.subscribe((Collection<String>) null),
                () -> consumer.subscribe(List.of("orders"), null),
                () -> consumer.subscribe(Pattern.compile("")),
                () -> consumer.assign(null),
                () -> consumer.assign(List.of(new TopicPartition("", 0))),
                () -> consumer.clientInstanceId(PATIENCE),
                () -> consumer.close(CloseOptions.timeout(Duration.ofMillis(-1))),
                () -> {
                    if (subscribes) {
                        consumer.assign(log.partitions());
                    } else {
                        consumer.subscribe(List.of(log.topic()));
                    }
                });
        int which = random.nextInt(mistakes.size());
        call("mistake " + which, mistakes.get(which));
    }

    private boolean isAtEnd(TopicPartition partition) {
        return consumer.position(partition) == ends.get(partition);
    }

    private long offsetIn(TopicPartition partition) {
        return random.nextLong(starts.get(partition), ends.get(partition) + 1);
    }

    private List<String> positions() {
        return sorted(consumer.assignment()).stream()
                .map(partition -> partition + "@" + consumer.position(partition))
                .toList();
    }

    private void write(List<ConsumerRecord<String, String>> records) {
        // A stable sort: the order within each partition stays as it came.
        records.stream()
                .sorted(Comparator.comparingInt(ConsumerRecord::partition))
                .forEach(record -> transcript.add(record.toString()));
    }

    private void call(String name, Runnable action) {
        note(name, () -> {
            action.run();
            return "done";
        });
    }

    private void note(String name, Supplier<?> action) {
        try {
            transcript.add(name + ": " + action.get());
        } catch (RuntimeException e) {
            transcript.add(name + ": " + e.getClass().getName());
        }
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private static List<TopicPartition> sorted(Collection<TopicPartition> partitions) {
        return partitions.stream()
                .sorted(Comparator.comparingInt(TopicPartition::partition))
                .toList();
    }

    private static List<String> sorted(Map<TopicPartition, ?> map) {
        return sorted(map.keySet()).stream()
                .map(partition -> partition + "=" + map.get(partition))
                .toList();
    }
}
