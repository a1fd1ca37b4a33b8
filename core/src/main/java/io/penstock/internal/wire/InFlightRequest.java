package io.penstock.internal.wire;

import java.nio.ByteBuffer;
import org.apache.kafka.common.message.ApiMessageType;
import org.apache.kafka.common.message.RequestHeaderData;
import org.apache.kafka.common.message.ResponseHeaderData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.protocol.ObjectSerializationCache;

/** One request on the wire: how it is written, and how its answer is recognised and read. */
record InFlightRequest<R extends ApiMessage>(Request<R> request, short version, int correlationId, long answerDueAt) {

    ByteBuffer encode(String clientId) {
        ApiMessageType type = request.api().type();
        RequestHeaderData header = new RequestHeaderData()
                .setRequestApiKey(type.apiKey())
                .setRequestApiVersion(version)
                .setCorrelationId(correlationId)
                .setClientId(clientId);
        short headerVersion = type.requestHeaderVersion(version);
        ApiMessage body = request.body().apply(version);
        ObjectSerializationCache cache = new ObjectSerializationCache();
        int size = header.size(cache, headerVersion) + body.size(cache, version);
        ByteBuffer frame = ByteBuffer.allocate(Integer.BYTES + size).putInt(size);
        ByteBufferAccessor out = new ByteBufferAccessor(frame);
        header.write(out, cache, headerVersion);
        body.write(out, cache, version);
        return frame.flip();
    }

    Response<R> decode(ByteBuffer buffer) {
        ApiMessageType type = request.api().type();
        ByteBufferAccessor in = new ByteBufferAccessor(buffer);
        int answered = new ResponseHeaderData(in, type.responseHeaderVersion(version)).correlationId();
        if (answered != correlationId) {
            throw new IllegalStateException("it answers request " + answered + ", not " + correlationId);
        }
        // A broker that does not know our ApiVersions version says so in version 0.
        boolean refused = type == ApiMessageType.API_VERSIONS
                && buffer.getShort(buffer.position()) == Errors.UNSUPPORTED_VERSION.code();
        R body = request.api().newResponse().get();
        body.read(in, refused ? 0 : version);
        return new Response<>(body, version, buffer);
    }
}
