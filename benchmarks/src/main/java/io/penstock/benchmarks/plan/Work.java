package io.penstock.benchmarks.plan;

/** What the listener takes, and what it does besides adding to the checksum. */
public enum Work {
    STRING,
    BYTES,
    RECORD,
    KEY_AND_HEADER,
    JSON,
    STRINGS,
    BYTES_BATCH,
    RECORDS,
    JSON_BATCH,
    /** Returns a future that another thread completes. */
    ASYNC,
    SLEEP_2_MS,
    SLEEP_10_MS,
    /** One record in a hundred fails at its first attempt. */
    FAILING,
    /** Notes how long ago each record was sent. */
    TIMED,
    /** Publishes the value. */
    COPY,
    /** Binds an order and publishes it. */
    COPY_JSON,
    COPY_AFTER_5_MS,
    /** As {@link #COPY_AFTER_5_MS}, but one call in a thousand takes a second. */
    COPY_WITH_SLOW_CALLS,
    /** Publishes 100 KB for each record. */
    ENLARGE;

    public boolean publishes() {
        return switch (this) {
            case COPY, COPY_JSON, COPY_AFTER_5_MS, COPY_WITH_SLOW_CALLS, ENLARGE -> true;
            default -> false;
        };
    }
}
