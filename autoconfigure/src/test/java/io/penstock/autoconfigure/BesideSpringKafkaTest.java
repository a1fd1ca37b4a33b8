package io.penstock.autoconfigure;

import static io.penstock.autoconfigure.Running.PATIENCE;
import static io.penstock.autoconfigure.Running.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.annotation.ConsumerListener;
import io.penstock.container.ListenerContainer;
import io.penstock.listener.RecordInfo;
import io.penstock.testkit.KafkaCluster;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.kafka.autoconfigure.KafkaAutoConfiguration;
import org.springframework.boot.kafka.autoconfigure.KafkaConnectionDetails;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.listener.MessageListenerContainer;

class BesideSpringKafkaTest {

    private final Running app = new Running(KafkaCluster.shared(), 2);

    @AfterEach
    void stop() {
        app.close();
    }

    @ImportAutoConfiguration(KafkaAutoConfiguration.class)
    static class Both {
        final List<String> old = new CopyOnWriteArrayList<>();
        final List<String> moved = new CopyOnWriteArrayList<>();

        @KafkaListener(topics = "${topic}", groupId = "${penstock.group-id}")
        void before(ConsumerRecord<String, String> record) {
            old.add(record.partition() + "@" + record.offset());
        }

        @ConsumerListener(id = "moved", topics = "${topic}")
        void after(RecordInfo record) {
            moved.add(record.partition() + "@" + record.offset());
        }

        /** Stands for a test's service connection, which both libraries must follow. */
        @Bean
        static KafkaConnectionDetails broker() {
            return () -> List.of(KafkaCluster.shared().bootstrapServers());
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"classic", "consumer"})
    void takesOverAGroupInARolloutWithNothingLostOrRepeated(String protocol) {
        try (var production = app.kafka.proxy()) {
            production.setReachable(false);
            app.with("penstock.bootstrap-servers", production.bootstrapServers())
                    .with("penstock.auto-startup", false)
                    .with("spring.kafka.consumer.auto-offset-reset", "earliest")
                    .with("spring.kafka.consumer.properties.group.protocol", protocol);
            if (protocol.equals("classic")) {
                app.with("spring.kafka.consumer.heartbeat-interval", "100ms");
            }
            Both both = app.start(Both.class).bean(Both.class);
            MessageListenerContainer old = app.bean(KafkaListenerEndpointRegistry.class)
                    .getListenerContainers()
                    .iterator()
                    .next();
            ListenerContainer moved = app.registry().container("moved");

            sendToEachPartition(0);
            eventually().until(() -> both.old.size() == 2);

            moved.start();
            moved.awaitAssigned(PATIENCE);
            assertThat(moved.assignedPartitions()).hasSize(1);
            sendToEachPartition(1);
            eventually().until(() -> both.old.size() == 3 && both.moved.size() == 1);

            old.stop();
            eventually().until(() -> moved.assignedPartitions().size() == 2);
            sendToEachPartition(2);
            moved.awaitCaughtUp(PATIENCE);

            assertThat(Stream.concat(both.old.stream(), both.moved.stream()))
                    .containsExactlyInAnyOrder("0@0", "0@1", "0@2", "1@0", "1@1", "1@2");
        }
    }

    private void sendToEachPartition(int number) {
        app.kafka.sendNumbers(new TopicPartition(app.topic, 0), number, number + 1);
        app.kafka.sendNumbers(new TopicPartition(app.topic, 1), number, number + 1);
    }
}
