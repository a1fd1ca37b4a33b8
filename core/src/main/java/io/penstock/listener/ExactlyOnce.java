package io.penstock.listener;

/** Where a listener's effects happen exactly once. */
public enum ExactlyOnce {
    /** Its results and dead letters are committed together with its offsets, in Kafka transactions. */
    KAFKA
}
