package io.penstock.internal.dispatch;

import org.apache.kafka.common.KafkaException;

/** The cause of death of a listener whose failure policy chose to stop. Such a listener is not restarted. */
public final class StoppedByPolicyException extends KafkaException {

    private static final long serialVersionUID = 1L;

    public StoppedByPolicyException(String message, Throwable cause) {
        super(message, cause);
    }
}
