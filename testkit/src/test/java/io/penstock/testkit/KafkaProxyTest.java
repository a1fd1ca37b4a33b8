package io.penstock.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.Test;

class KafkaProxyTest {
    private final KafkaCluster kafka = KafkaCluster.shared();

    @Test
    void faultsReachAClientThatBootstrapsFromTheProxy() {
        TopicPartition partition = new TopicPartition(kafka.createTopic(1), 0);
        String group = KafkaCluster.uniqueName("group");
        kafka.sendNumbers(partition, 0, 3);
        try (KafkaProxy proxy = kafka.proxy();
                KafkaConsumer<String, String> consumer = new KafkaConsumer<>(
                        Map.of(
                                "bootstrap.servers",
                                proxy.bootstrapServers(),
                                "group.id",
                                group,
                                "enable.auto.commit",
                                false,
                                "auto.offset.reset",
                                "earliest"),
                        new StringDeserializer(),
                        new StringDeserializer())) {
            Fault cut = proxy.on(ApiKeys.FETCH).times(1).cutResponse();
            proxy.on(ApiKeys.FETCH)
                    .rewrite(
                            FetchResponseData.class,
                            response -> response.responses()
                                    .forEach(topic -> topic.partitions().get(0).setHighWatermark(10)));
            proxy.on(ApiKeys.OFFSET_COMMIT).times(1).refuse(Errors.GROUP_AUTHORIZATION_FAILED);
            consumer.subscribe(List.of(partition.topic()));

            List<String> values = new ArrayList<>();
            while (values.size() < 3) {
                consumer.poll(Duration.ofMillis(100)).forEach(record -> values.add(record.value()));
            }

            assertThat(values).containsExactly("0", "1", "2");
            assertThat(cut.hits()).isOne();
            assertThat(consumer.currentLag(partition)).hasValue(7);
            assertThatThrownBy(consumer::commitSync).isInstanceOf(GroupAuthorizationException.class);
            assertThat(kafka.committed(group, partition)).isEqualTo(-1);
            consumer.commitSync();
            assertThat(kafka.committed(group, partition)).isEqualTo(3);
        }
    }
}
