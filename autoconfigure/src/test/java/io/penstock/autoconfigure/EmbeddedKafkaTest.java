package io.penstock.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.annotation.ConsumerListener;
import io.penstock.container.ListenerRegistry;
import io.penstock.testkit.KafkaCluster;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.kafka.test.EmbeddedKafkaBroker;
import org.springframework.kafka.test.context.EmbeddedKafka;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;

/** A test as a user writes it. The application's own settings name a cluster that this test must not reach. */
@SpringBootTest(
        classes = {Running.Base.class, EmbeddedKafkaTest.Orders.class},
        webEnvironment = SpringBootTest.WebEnvironment.NONE,
        properties = {"penstock.group-id=shop", "penstock.properties.security.protocol=SASL_SSL"})
@EmbeddedKafka(topics = "orders")
@DirtiesContext
class EmbeddedKafkaTest {

    static class Orders {
        final List<String> seen = new CopyOnWriteArrayList<>();

        @ConsumerListener(topics = "orders")
        void on(String value) {
            seen.add(value);
        }
    }

    @DynamicPropertySource
    static void productionCluster(DynamicPropertyRegistry properties) {
        properties.add("penstock.bootstrap-servers", KafkaCluster.shared()::bootstrapServers);
    }

    /** The broker's address is in system properties, where it would steer every later test in this JVM. */
    @AfterAll
    static void forgetTheBroker() {
        System.clearProperty(EmbeddedKafkaBroker.SPRING_EMBEDDED_KAFKA_BROKERS);
        System.clearProperty("spring.kafka.bootstrap-servers");
    }

    @Test
    void needsNoSettingAndNoSleep(
            @Autowired EmbeddedKafkaBroker broker, @Autowired ListenerRegistry listeners, @Autowired Orders orders) {
        Map<String, Object> servers = Map.of("bootstrap.servers", broker.getBrokersAsString());
        try (var producer = new KafkaProducer<>(servers, new StringSerializer(), new StringSerializer())) {
            producer.send(new ProducerRecord<>("orders", "a"));
        }

        listeners.awaitCaughtUp(Running.PATIENCE);

        assertThat(orders.seen).containsExactly("a");
    }
}
