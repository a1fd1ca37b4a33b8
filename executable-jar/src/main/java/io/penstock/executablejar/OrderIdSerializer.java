package io.penstock.executablejar;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.apache.kafka.common.serialization.Serializer;

/** A serializer that only the application's class loader can find. */
public class OrderIdSerializer implements Serializer<Order> {

    @Override
    public byte[] serialize(String topic, Order order) {
        Work.requireApplicationLoader();
        return order.id().getBytes(UTF_8);
    }
}
