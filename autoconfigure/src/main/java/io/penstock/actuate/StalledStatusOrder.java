package io.penstock.actuate;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.health.autoconfigure.actuate.endpoint.HealthEndpointProperties;
import org.springframework.boot.health.autoconfigure.actuate.endpoint.HealthProperties;

/**
 * Ranks STALLED just above UP in every status order that does not mention it. Boot ignores a status that has no rank, so
 * the application as a whole would otherwise report UP.
 */
final class StalledStatusOrder implements BeanPostProcessor {

    private static final List<String> BOOT_DEFAULT = List.of("DOWN", "OUT_OF_SERVICE", "UP", "UNKNOWN");

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof HealthEndpointProperties health) {
            if (health.getStatus().getOrder().isEmpty()) {
                health.getStatus().setOrder(BOOT_DEFAULT);
            }
            rank(health.getStatus());
            health.getGroup().values().forEach(group -> rank(group.getStatus()));
        }
        return bean;
    }

    private static void rank(HealthProperties.Status status) {
        List<String> order = new ArrayList<>(status.getOrder());
        String stalled = PenstockHealthIndicator.STALLED.getCode();
        // A group without an order of its own uses the application's.
        if (!order.isEmpty() && position(order, stalled) == order.size()) {
            order.add(position(order, "UP"), stalled);
            status.setOrder(order);
        }
    }

    private static int position(List<String> order, String code) {
        return IntStream.range(0, order.size())
                .filter(i -> order.get(i).strip().equalsIgnoreCase(code))
                .findFirst()
                .orElse(order.size());
    }
}
