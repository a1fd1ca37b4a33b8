package io.penstock.internal.wire;

import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.apache.kafka.common.message.ApiVersionsResponseData;

/** The API versions that one broker speaks. */
record BrokerVersions(ApiVersionsResponseData response) {

    /** The highest version common to the broker, Penstock and the loaded kafka-clients. */
    short choose(Api<?> api) {
        ApiVersionsResponseData.ApiVersion broker =
                response.apiKeys().find(api.type().apiKey());
        if (broker == null) {
            throw new UnsupportedVersionException("The broker does not support " + api.type().name + " requests");
        }
        int version = Math.min(api.highestKnown(), broker.maxVersion());
        if (version < Math.max(api.minVersion(), broker.minVersion())) {
            throw new UnsupportedVersionException(String.format(
                    "The broker speaks %s versions %d to %d, and this request needs one of %d to %d",
                    api.type().name, broker.minVersion(), broker.maxVersion(), api.minVersion(), api.highestKnown()));
        }
        return (short) version;
    }
}
