package io.penstock.internal.wire;

import org.apache.kafka.common.KafkaException;

/** A broker began a response that there is no room for. It was left unread, and its connection closed. */
public final class ResponseTooLargeException extends KafkaException {

    private static final long serialVersionUID = 1L;

    ResponseTooLargeException(String message) {
        super(message);
    }
}
