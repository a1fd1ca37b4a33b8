package io.penstock.benchmarks.plan;

/** How a side reaches the broker. */
public enum BrokerAccess {
    PLAIN,
    TLS,
    /** Through a proxy that adds 20 ms to each round trip. */
    DELAYED
}
