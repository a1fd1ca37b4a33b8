package io.penstock.executablejar;

import io.penstock.annotation.ConsumerListener;
import io.penstock.container.ListenerEvent;
import io.penstock.listener.Acknowledgment;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/** One listener for each form of method. Each has a topic and a group of its own. */
@Component
class Listeners {

    private final Work work;

    Listeners(Work work) {
        this.work = work;
    }

    @ConsumerListener(id = "threaded", topics = "${run}-threaded", groupId = "${run}-threaded")
    void threaded(Order order) {
        perform("threaded", order);
    }

    @ConsumerListener(id = "pooled", topics = "${run}-pooled", groupId = "${run}-pooled")
    void pooled(Order order) {
        perform("pooled", order);
    }

    @ConsumerListener(id = "batched", topics = "${run}-batched", groupId = "${run}-batched")
    void batched(List<Order> orders) {
        orders.forEach(order -> perform("batched", order));
    }

    @ConsumerListener(id = "acknowledged", topics = "${run}-acknowledged", groupId = "${run}-acknowledged")
    void acknowledged(Order order, Acknowledgment acknowledgment) {
        perform("acknowledged", order);
        CompletableFuture.runAsync(acknowledgment::acknowledge);
    }

    /** Its stage ends on the common pool, where the serializer must still see the application. */
    @ConsumerListener(id = "once", topics = "${run}-once", groupId = "${run}-once", sendTo = "${run}-results")
    CompletableFuture<Order> once(Order order) {
        perform("once", order);
        return CompletableFuture.supplyAsync(() -> order);
    }

    @EventListener
    void on(ListenerEvent event) {
        Work.requireApplicationLoader();
        System.out.println(
                "Event of " + event.listenerId() + ": " + event.getClass().getSimpleName());
    }

    private void perform(String listener, Order order) {
        Work.requireApplicationLoader();
        work.perform(listener, order);
    }
}
