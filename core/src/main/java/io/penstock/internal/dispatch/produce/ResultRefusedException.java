package io.penstock.internal.dispatch.produce;

import io.penstock.internal.support.Causes;
import io.penstock.internal.support.OneLine;
import org.apache.kafka.common.KafkaException;

/** A result cannot be stored as it is, which is a failure of the record that caused it. */
public final class ResultRefusedException extends KafkaException {

    private static final long serialVersionUID = 1L;

    ResultRefusedException(String topic, String why) {
        super("A result for " + OneLine.of(topic, 260) + " cannot be stored: " + why);
    }

    public ResultRefusedException(String topic, Throwable refusal) {
        super("A result for " + topic + " cannot be stored: " + Causes.describe(refusal), refusal);
    }
}
