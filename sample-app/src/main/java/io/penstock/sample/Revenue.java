package io.penstock.sample;

import io.penstock.annotation.ConsumerListener;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.stereotype.Component;

/** Quick work, so it keeps the default model: the consumer's own thread calls it, here with a batch at a time. */
@Component
class Revenue {

    private final Map<String, Long> centsByCurrency = new ConcurrentHashMap<>();

    @ConsumerListener(id = "revenue", topics = Order.TOPIC, groupId = "shop-revenue")
    void add(List<Order> orders) {
        for (Order order : orders) {
            centsByCurrency.merge(order.currency(), order.cents(), Long::sum);
        }
    }

    Map<String, Long> centsByCurrency() {
        return new TreeMap<>(centsByCurrency);
    }
}
