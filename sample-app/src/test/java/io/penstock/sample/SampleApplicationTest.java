package io.penstock.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.springframework.boot.test.context.SpringBootTest.WebEnvironment.RANDOM_PORT;

import io.penstock.container.ListenerDefinition;
import io.penstock.container.ListenerRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.web.server.LocalServerPort;
import org.springframework.http.MediaType;
import org.springframework.kafka.test.context.EmbeddedKafka;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.web.client.RestClient;
import tools.jackson.databind.JsonNode;

/** Listeners find the embedded broker by themselves, and {@code awaitCaughtUp} takes the place of every sleep. */
@SpringBootTest(
        webEnvironment = RANDOM_PORT,
        properties = {"sample.demo=false", "penstock.listeners.payments.stall-timeout=500ms"})
@EmbeddedKafka(
        brokerProperties = {
            "transaction.state.log.num.partitions=1",
            "transaction.state.log.replication.factor=1",
            "transaction.state.log.min.isr=1"
        })
@DirtiesContext
class SampleApplicationTest {

    private static final Duration PATIENCE = Duration.ofSeconds(60);

    @Autowired
    ListenerRegistry listeners;

    @Autowired
    Shop shop;

    @Autowired
    Payments payments;

    @Autowired
    Revenue revenue;

    @LocalServerPort
    int port;

    @Test
    void everyOrderIsChargedCountedAndPublished() {
        long chargedBefore = payments.charged();

        LongStream.rangeClosed(1, 100)
                .forEach(cents -> shop.place(new Order("customer-" + cents % 20, cents, "EUR"))
                        .join());
        listeners.awaitCaughtUp(PATIENCE);

        assertThat(payments.charged() - chargedBefore).isEqualTo(100);
        assertThat(revenue.centsByCurrency()).containsEntry("EUR", 5_050L);
        List<Payment> published = new CopyOnWriteArrayList<>();
        listeners
                .create(ListenerDefinition.withId("reader")
                        .topics(Payment.TOPIC)
                        .groupId("reader")
                        .handler(Payment.class, published::add))
                .awaitCaughtUp(PATIENCE);
        listeners.remove("reader").join();
        assertThat(published)
                .filteredOn(payment -> payment.currency().equals("EUR"))
                .hasSize(100)
                .doesNotHaveDuplicates();
    }

    @Test
    void aStuckOrderIsFoundAndClearedWithTwoRequests() {
        RestClient http = RestClient.create("http://127.0.0.1:" + port + "/actuator/penstock/payments");
        long chargedBefore = payments.charged();
        Shop.Receipt bad = shop.place(new Order("ada", 500, "XXX")).join();
        shop.place(new Order("ada", 700, "USD")).join();

        JsonNode stuck = await().atMost(PATIENCE)
                .until(() -> http.get().retrieve().body(JsonNode.class).at("/stalled/0"), JsonNode::isObject);
        assertThat(stuck.get("offset").asLong()).isEqualTo(bad.offset());
        assertThat(stuck.get("lastError").asString()).endsWith("No exchange rate for XXX");
        assertThat(payments.charged()).as("her later order waits").isEqualTo(chargedBefore);

        int partition = stuck.get("partition").asInt();
        http.post()
                .uri("/dead-letter")
                .contentType(MediaType.APPLICATION_JSON)
                .body(Map.of("partition", partition, "offset", bad.offset()))
                .retrieve()
                .toBodilessEntity();
        listeners.awaitCaughtUp(PATIENCE);

        assertThat(payments.charged()).isEqualTo(chargedBefore + 1);
    }
}
