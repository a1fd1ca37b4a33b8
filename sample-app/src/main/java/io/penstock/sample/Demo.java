package io.penstock.sample;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.LongAdder;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.event.EventListener;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** Places 200 orders a second, and says how the listeners are getting on. */
@Component
@ConditionalOnBooleanProperty(name = "sample.demo", matchIfMissing = true)
class Demo {

    private static final Logger LOG = LoggerFactory.getLogger(Demo.class);
    private static final int CUSTOMERS = 1_000;

    private final Shop shop;
    private final Payments payments;
    private final Revenue revenue;
    private final LongAdder placed = new LongAdder();

    Demo(Shop shop, Payments payments, Revenue revenue) {
        this.shop = shop;
        this.payments = payments;
        this.revenue = revenue;
    }

    @EventListener
    void printAddresses(ApplicationReadyEvent ready) {
        String port = ready.getApplicationContext().getEnvironment().getProperty("local.server.port");
        LOG.info("""
                Ready; Ctrl-C stops it.
                  Health     URL/actuator/health
                  Listeners  URL/actuator/penstock
                  Meters     URL/actuator/prometheus
                To see an order get stuck:
                  curl URL/orders --json '{"customer":"ada","cents":500,"currency":"XXX"}'\
                """.replace("URL", "http://localhost:" + port));
    }

    @Scheduled(fixedDelay = 50)
    void placeOrders() {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        for (int i = 0; i < 10; i++) {
            String customer = "customer-" + random.nextInt(CUSTOMERS);
            shop.place(new Order(customer, random.nextLong(100, 10_000), random.nextBoolean() ? "EUR" : "USD"))
                    .thenRun(placed::increment);
        }
    }

    @Scheduled(initialDelay = 3_000, fixedDelay = 3_000)
    void printProgress() {
        LOG.info(
                "{} orders placed, {} charged; revenue in cents {}",
                placed,
                payments.charged(),
                revenue.centsByCurrency());
    }
}
