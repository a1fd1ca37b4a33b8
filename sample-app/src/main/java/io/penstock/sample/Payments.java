package io.penstock.sample;

import io.penstock.annotation.ConsumerListener;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import org.springframework.stereotype.Component;

/** Slow work, so application.yml gives it a pool: many customers at once, and each customer's orders in order. */
@Component
class Payments {

    private static final Set<String> CURRENCIES = Set.of("EUR", "USD");
    private static final long GATEWAY_MILLIS = 50;

    private final LongAdder charged = new LongAdder();

    @ConsumerListener(id = "payments", topics = Order.TOPIC, groupId = "shop-payments", sendTo = Payment.TOPIC)
    Payment charge(Order order) throws InterruptedException {
        if (!CURRENCIES.contains(order.currency())) {
            // Retried until somebody steps in. Only this customer's later orders wait.
            throw new IllegalStateException("No exchange rate for " + order.currency());
        }
        Thread.sleep(GATEWAY_MILLIS);
        charged.increment();
        return new Payment(order.customer(), order.cents(), order.currency());
    }

    long charged() {
        return charged.sum();
    }
}
