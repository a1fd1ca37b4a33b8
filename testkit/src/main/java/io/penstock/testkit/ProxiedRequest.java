package io.penstock.testkit;

import java.nio.ByteBuffer;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.AbstractRequest;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.requests.RequestUtils;
import org.apache.kafka.common.requests.ResponseHeader;

/** A request that reached a {@link KafkaProxy}. Immutable. */
public final class ProxiedRequest {
    private final RequestHeader header;
    private final ByteBuffer body;
    private final String broker;
    private final long arrivalNanos = System.nanoTime();

    ProxiedRequest(byte[] frame, String broker) {
        this.body = ByteBuffer.wrap(frame);
        this.header = RequestHeader.parse(body);
        this.broker = broker;
    }

    public ApiKeys api() {
        return header.apiKey();
    }

    public short version() {
        return header.apiVersion();
    }

    public String clientId() {
        return header.clientId();
    }

    /** The real address of the broker it was meant for, as in {@link Broker#address()}. */
    public String broker() {
        return broker;
    }

    public long arrivalNanos() {
        return arrivalNanos;
    }

    /** The body, such as a {@code FetchRequestData}. */
    public <T extends ApiMessage> T body(Class<T> type) {
        return type.cast(parse().data());
    }

    @Override
    public String toString() {
        return api() + " v" + version() + " to " + broker;
    }

    ApiMessage errorResponse(Errors error) {
        return parse().getErrorResponse(0, error.exception()).data();
    }

    ApiMessage decodeResponse(byte[] frame) {
        ByteBuffer buffer = ByteBuffer.wrap(frame);
        ResponseHeader.parse(buffer, api().responseHeaderVersion(version()));
        ApiMessage response = api().messageType.newResponse();
        response.read(new ByteBufferAccessor(buffer), version());
        return response;
    }

    byte[] encodeResponse(ApiMessage response, short version) {
        ResponseHeader responseHeader = header.toResponseHeader();
        ByteBuffer buffer =
                RequestUtils.serialize(responseHeader.data(), responseHeader.headerVersion(), response, version);
        byte[] frame = new byte[buffer.remaining()];
        buffer.get(frame);
        return frame;
    }

    private AbstractRequest parse() {
        return AbstractRequest.parseRequest(api(), version(), new ByteBufferAccessor(body.duplicate())).request;
    }
}
