package io.penstock.faults;

import io.penstock.testkit.Fault;
import io.penstock.testkit.KafkaCluster;
import io.penstock.testkit.KafkaProxy;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.junit.jupiter.api.AutoClose;

/** Consumers that reach the shared broker through a proxy of their own. */
abstract class ProxyFixture extends ReadersFixture {
    static final KafkaCluster KAFKA = KafkaCluster.shared();

    /** Holds the numbers 0 to 99. Tests only read it. */
    static final TopicPartition HUNDRED = newPartition(Map.of());

    static {
        KAFKA.sendNumbers(HUNDRED, 0, 100);
    }

    @AutoClose
    final KafkaProxy proxy = KAFKA.proxy();

    static TopicPartition newPartition(Map<String, String> topicConfig) {
        return new TopicPartition(KAFKA.createTopic(1, topicConfig), 0);
    }

    Reader reader(String... settings) {
        return reader(Map.of("bootstrap.servers", proxy.bootstrapServers()), settings);
    }

    /** Writes the number 0 in a transaction that the returned producer has yet to end. */
    Producer<byte[], byte[]> openTransaction(TopicPartition partition) {
        Producer<byte[], byte[]> producer = KAFKA.newProducer(Map.of("transactional.id", group));
        producer.initTransactions();
        producer.beginTransaction();
        producer.send(new ProducerRecord<>(partition.topic(), new byte[] {'0'}));
        producer.flush();
        return producer;
    }

    int count(ApiKeys api) {
        return proxy.requests(api).size();
    }

    /** Polls until this many more requests have come, which shows that the consumer had time to react. */
    void pollThrough(int requests, ApiKeys api) {
        int goal = count(api) + requests;
        pollUntil(() -> count(api) >= goal);
    }

    /** Changes the partitions in fetch responses that carry records. */
    static Fault rewriteFetched(Fault fetches, Consumer<PartitionData> change) {
        Predicate<FetchResponseData> hasRecords = response -> partitions(response).stream()
                .anyMatch(partition -> partition.records().sizeInBytes() > 0);
        return fetches.rewriteIf(
                FetchResponseData.class,
                hasRecords,
                response -> partitions(response).forEach(change));
    }

    static Fault failFetched(Fault fetches, Errors error) {
        return rewriteFetched(
                fetches, partition -> partition.setErrorCode(error.code()).setRecords(MemoryRecords.EMPTY));
    }

    private static List<PartitionData> partitions(FetchResponseData response) {
        return response.responses().stream()
                .flatMap(topic -> topic.partitions().stream())
                .toList();
    }
}
