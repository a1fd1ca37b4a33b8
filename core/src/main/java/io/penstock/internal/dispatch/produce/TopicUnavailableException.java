package io.penstock.internal.dispatch.produce;

import io.penstock.internal.support.Causes;
import org.apache.kafka.common.KafkaException;

/** A topic for results does not exist or may not be used. That is an outage, so no record is given up for it. */
public final class TopicUnavailableException extends KafkaException {

    private static final long serialVersionUID = 1L;

    TopicUnavailableException(String topic, Throwable cause) {
        super("Topic " + topic + " cannot take results: " + Causes.describe(cause), cause);
    }
}
