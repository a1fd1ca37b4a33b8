package io.penstock.client;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/** A group member that commits what it gives up, and writes down its callbacks and records. */
final class Member implements ConsumerRebalanceListener, AutoCloseable {

    final Consumer<String, String> consumer;
    final List<String> callbacks = new ArrayList<>();
    final Set<TopicPartition> owned = new HashSet<>();
    final List<ConsumerRecord<String, String>> records;

    private final Thread poller = Thread.currentThread();

    Member(Client client, Map<String, Object> settings, List<ConsumerRecord<String, String>> records) {
        this.consumer = client.open(settings);
        this.records = records;
    }

    Member(Client client, Map<String, Object> settings) {
        this(client, settings, new ArrayList<>());
    }

    /** Settings under which a group of that protocol notices changes quickly. */
    static Map<String, Object> settings(String protocol, Object... more) {
        Map<String, Object> settings = Client.settings(more);
        settings.put("group.protocol", protocol);
        if (protocol.equals("classic")) {
            settings.put("heartbeat.interval.ms", 100);
        }
        return settings;
    }

    Member subscribe(String... topics) {
        consumer.subscribe(List.of(topics), this);
        return this;
    }

    void poll() {
        for (ConsumerRecord<String, String> record : consumer.poll(Client.SHORT_POLL)) {
            assertThat(owned).contains(new TopicPartition(record.topic(), record.partition()));
            records.add(record);
        }
    }

    void pollUntil(BooleanSupplier done) {
        Client.repeatUntil(done, this::poll);
    }

    List<String> values() {
        return records.stream().map(ConsumerRecord::value).toList();
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
        note("assigned", partitions);
        owned.addAll(partitions);
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
        note("revoked", partitions);
        consumer.commitSync();
        owned.removeAll(partitions);
    }

    @Override
    public void onPartitionsLost(Collection<TopicPartition> partitions) {
        note("lost", partitions);
        owned.removeAll(partitions);
    }

    private void note(String what, Collection<TopicPartition> partitions) {
        assertThat(Thread.currentThread()).isSameAs(poller);
        assertThat(consumer.assignment()).containsAll(partitions);
        if (!partitions.isEmpty()) {
            callbacks.add(what + " " + partitions.size());
        }
    }

    @Override
    public void close() {
        consumer.close();
    }
}
