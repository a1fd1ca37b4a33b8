package io.penstock.sample;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.serialization.StringSerializer;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;
import tools.jackson.databind.json.JsonMapper;

/** Where orders come from. No listener is involved, so this uses Kafka's own producer. */
@RestController
class Shop implements AutoCloseable {

    private static final int PARTITIONS = 4;

    private final JsonMapper json;
    private final Producer<String, String> producer;

    /** Where an order was written. */
    record Receipt(String topic, int partition, long offset) {}

    Shop(Environment environment, JsonMapper json) throws InterruptedException, ExecutionException {
        Map<String, Object> client = new HashMap<>(Binder.get(environment)
                .bind("penstock.properties", Bindable.mapOf(String.class, String.class))
                .orElseGet(Map::of));
        client.put(
                "bootstrap.servers", LocalBroker.configuredServers(environment).orElseThrow());
        createTopics(client);
        this.json = json;
        this.producer = new KafkaProducer<>(client, new StringSerializer(), new StringSerializer());
    }

    @PostMapping("/orders")
    CompletableFuture<Receipt> place(@RequestBody Order order) {
        if (order.customer() == null || order.currency() == null) {
            throw new ResponseStatusException(HttpStatus.BAD_REQUEST, "An order needs a customer and a currency");
        }
        CompletableFuture<Receipt> receipt = new CompletableFuture<>();
        var record = new ProducerRecord<>(Order.TOPIC, order.customer(), json.writeValueAsString(order));
        producer.send(record, (written, error) -> {
            if (error == null) {
                receipt.complete(new Receipt(written.topic(), written.partition(), written.offset()));
            } else {
                receipt.completeExceptionally(error);
            }
        });
        return receipt;
    }

    @Override
    public void close() {
        producer.close();
    }

    private static void createTopics(Map<String, Object> client) throws InterruptedException, ExecutionException {
        try (Admin admin = Admin.create(client)) {
            for (String name : List.of(Order.TOPIC, Order.TOPIC + "-dlt", Payment.TOPIC)) {
                try {
                    admin.createTopics(List.of(new NewTopic(name, Optional.of(PARTITIONS), Optional.empty())))
                            .all()
                            .get();
                } catch (ExecutionException e) {
                    if (!(e.getCause() instanceof TopicExistsException)) {
                        throw e;
                    }
                }
            }
        }
    }
}
