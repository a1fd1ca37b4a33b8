package io.penstock.faults;

import io.penstock.client.PenstockConsumer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

/** A consumer, and all that it has told its application. Owned by the test's thread. */
final class Reader implements ConsumerRebalanceListener, AutoCloseable {
    final Consumer<String, String> consumer;
    final List<ConsumerRecord<String, String>> records = new ArrayList<>();
    final List<KafkaException> errors = new ArrayList<>();
    final List<TopicPartition> assigned = new ArrayList<>();
    final List<TopicPartition> revoked = new ArrayList<>();
    final List<TopicPartition> lost = new ArrayList<>();
    private boolean closed;

    Reader(Map<String, Object> config) {
        consumer = new PenstockConsumer<>(config, new StringDeserializer(), new StringDeserializer());
    }

    Reader assign(TopicPartition... partitions) {
        consumer.assign(List.of(partitions));
        return this;
    }

    Reader subscribe(String... topics) {
        consumer.subscribe(List.of(topics), this);
        return this;
    }

    void poll() {
        try {
            consumer.poll(Duration.ofMillis(10)).forEach(records::add);
        } catch (KafkaException e) {
            errors.add(e);
        }
    }

    List<String> values() {
        return records.stream().map(ConsumerRecord::value).toList();
    }

    List<String> values(TopicPartition partition) {
        return records.stream()
                .filter(record ->
                        record.topic().equals(partition.topic()) && record.partition() == partition.partition())
                .map(ConsumerRecord::value)
                .toList();
    }

    List<Long> offsets() {
        return records.stream().map(ConsumerRecord::offset).toList();
    }

    int owns() {
        return consumer.assignment().size();
    }

    boolean isClosed() {
        return closed;
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
        assigned.addAll(partitions);
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
        revoked.addAll(partitions);
    }

    @Override
    public void onPartitionsLost(Collection<TopicPartition> partitions) {
        lost.addAll(partitions);
    }

    @Override
    public void close() {
        close(CloseOptions.timeout(Duration.ofSeconds(10)));
    }

    void close(CloseOptions options) {
        if (!closed) {
            closed = true;
            consumer.close(options);
        }
    }

    @Override
    public String toString() {
        return records.size() + " records, assigned " + assigned + ", revoked " + revoked + ", lost " + lost
                + ", errors " + errors.stream().limit(3).toList();
    }
}
