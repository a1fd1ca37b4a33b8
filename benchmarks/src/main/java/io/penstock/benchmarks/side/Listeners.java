package io.penstock.benchmarks.side;

import io.penstock.annotation.ConsumerListener;
import io.penstock.benchmarks.data.Checksum;
import io.penstock.benchmarks.data.Order;
import io.penstock.benchmarks.plan.Work;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.support.KafkaHeaders;

/** One listener for each parameter shape. Each method carries both annotations, so both sides run the same code. */
public final class Listeners {

    static final String TOPIC = "${benchmark.topic}";
    static final String GROUP = "#{__listener.group()}";

    private Listeners() {}

    static Object create(Work work, ChecksumTotal tally, String group) {
        return switch (work) {
            case STRING -> new OfString(tally, group, value -> {});
            case SLEEP_2_MS -> new OfString(tally, group, value -> sleep(2));
            case SLEEP_10_MS -> new OfString(tally, group, value -> sleep(10));
            case FAILING -> new OfString(tally, group, failOnceInAHundred());
            case TIMED -> new OfString(tally, group, Latency::arrived);
            case BYTES -> new OfBytes(tally, group);
            case RECORD -> new OfRecord(tally, group);
            case KEY_AND_HEADER -> new OfKeyAndHeader(tally, group);
            case JSON -> new OfJson(tally, group);
            case STRINGS -> new OfStrings(tally, group);
            case BYTES_BATCH -> new OfBytesBatch(tally, group);
            case RECORDS -> new OfRecords(tally, group);
            case JSON_BATCH -> new OfJsonBatch(tally, group);
            case ASYNC -> new OfFuture(tally, group, Executors.newSingleThreadExecutor());
            default -> throw new IllegalArgumentException(work + " is the work of a publishing listener");
        };
    }

    /** Unlike {@code Thread.sleep} it throws nothing, and it never returns early. */
    static void sleep(long millis) {
        long end = System.nanoTime() + millis * 1_000_000;
        for (long left = millis * 1_000_000; left > 0; left = end - System.nanoTime()) {
            LockSupport.parkNanos(left);
        }
    }

    private static Consumer<String> failOnceInAHundred() {
        Set<Integer> failed = ConcurrentHashMap.newKeySet();
        return value -> {
            int number = Checksum.number(value);
            // 101 shares no factor with the partition count, so failures fall on every partition.
            if (number % 101 == 0 && !failed.remove(number)) {
                failed.add(number);
                throw new PlannedFailure();
            }
        };
    }

    private static long withHeader(ConsumerRecord<String, String> record) {
        return record.headers().lastHeader("tenant").value().length == 0 ? 0 : Checksum.of(record.value());
    }

    static final class PlannedFailure extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    public record OfString(ChecksumTotal tally, String group, Consumer<String> work) {
        @ConsumerListener(topics = TOPIC)
        @KafkaListener(topics = TOPIC, groupId = GROUP)
        public void on(String value) {
            work.accept(value);
            tally.add(Checksum.of(value));
        }
    }

    public record OfBytes(ChecksumTotal tally, String group) {
        @ConsumerListener(topics = TOPIC)
        @KafkaListener(topics = TOPIC, groupId = GROUP)
        public void on(byte[] value) {
            tally.add(Checksum.of(value));
        }
    }

    public record OfRecord(ChecksumTotal tally, String group) {
        @ConsumerListener(topics = TOPIC)
        @KafkaListener(topics = TOPIC, groupId = GROUP)
        public void on(ConsumerRecord<String, String> record) {
            tally.add(withHeader(record));
        }
    }

    public record OfKeyAndHeader(ChecksumTotal tally, String group) {
        @ConsumerListener(topics = TOPIC)
        @KafkaListener(topics = TOPIC, groupId = GROUP)
        public void on(
                String value,
                @io.penstock.annotation.Key
                        @org.springframework.messaging.handler.annotation.Header(KafkaHeaders.RECEIVED_KEY)
                        String key,
                @io.penstock.annotation.Header("tenant")
                        @org.springframework.messaging.handler.annotation.Header("tenant")
                        String tenant) {
            tally.add(key.isEmpty() || tenant.isEmpty() ? 0 : Checksum.of(value));
        }
    }

    public record OfJson(ChecksumTotal tally, String group) {
        @ConsumerListener(topics = TOPIC)
        @KafkaListener(topics = TOPIC, groupId = GROUP)
        public void on(Order order) {
            tally.add(Checksum.of(order));
        }
    }

    public record OfStrings(ChecksumTotal tally, String group) {
        @ConsumerListener(topics = TOPIC)
        @KafkaListener(topics = TOPIC, groupId = GROUP)
        public void on(List<String> values) {
            tally.addAll(values, Checksum::of);
        }
    }

    public record OfBytesBatch(ChecksumTotal tally, String group) {
        @ConsumerListener(topics = TOPIC)
        @KafkaListener(topics = TOPIC, groupId = GROUP)
        public void on(List<byte[]> values) {
            tally.addAll(values, Checksum::of);
        }
    }

    public record OfRecords(ChecksumTotal tally, String group) {
        @ConsumerListener(topics = TOPIC)
        @KafkaListener(topics = TOPIC, groupId = GROUP)
        public void on(List<ConsumerRecord<String, String>> records) {
            tally.addAll(records, Listeners::withHeader);
        }
    }

    public record OfJsonBatch(ChecksumTotal tally, String group) {
        @ConsumerListener(topics = TOPIC)
        @KafkaListener(topics = TOPIC, groupId = GROUP)
        public void on(List<Order> orders) {
            tally.addAll(orders, Checksum::of);
        }
    }

    public record OfFuture(ChecksumTotal tally, String group, Executor executor) {
        @ConsumerListener(topics = TOPIC)
        @KafkaListener(topics = TOPIC, groupId = GROUP)
        public CompletableFuture<Void> on(String value) {
            return CompletableFuture.runAsync(() -> tally.add(Checksum.of(value)), executor);
        }
    }
}
