package io.penstock.internal.wire;

import java.nio.ByteBuffer;
import org.apache.kafka.common.protocol.ApiMessage;

/**
 * A broker's answer.
 *
 * @param buffer what the body was read from. Only a fetch's handler may keep it, and must then give it back to the
 *     {@link BufferPool}
 */
public record Response<R extends ApiMessage>(R body, int version, ByteBuffer buffer) {}
