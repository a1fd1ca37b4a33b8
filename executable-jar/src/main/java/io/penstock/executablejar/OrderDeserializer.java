package io.penstock.executablejar;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.apache.kafka.common.serialization.Deserializer;

/** A plug-in that only the application's class loader can find. It takes the value's start for the id of an order that fails. */
public final class OrderDeserializer implements Deserializer<Object> {

    private static final int MAX_ID_BYTES = 20;

    @Override
    public Object deserialize(String topic, byte[] data) {
        Work.requireApplicationLoader();
        return new Order(
                new String(data, 0, Math.min(data.length, MAX_ID_BYTES), UTF_8), Order.Behaviour.FAIL_UNTIL_REPAIRED);
    }
}
