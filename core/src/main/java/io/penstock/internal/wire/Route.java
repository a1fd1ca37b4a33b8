package io.penstock.internal.wire;

import org.apache.kafka.common.Node;
import org.apache.kafka.common.utils.Utils;

/** One connection to one broker. A broker serves a connection's requests one by one, so slow ones get their own lane. */
public record Route(String host, int port, Lane lane) {

    /** What a connection is for. */
    public enum Lane {
        /** Requests that are answered promptly. */
        CONTROL,
        /** Fetches, which the broker may hold until there is data. */
        FETCH,
        /** Requests that the group coordinator answers promptly: heartbeats, commits and the leave. */
        GROUP,
        /** Joins and syncs, which the group coordinator holds until the slowest member is ready. */
        JOIN
    }

    public static Route to(Node node, Lane lane) {
        return new Route(node.host(), node.port(), lane);
    }

    /** A new route to the same broker. */
    public Route on(Lane otherLane) {
        return new Route(host, port, otherLane);
    }

    public String address() {
        return Utils.formatAddress(host, port);
    }
}
