package io.penstock.listener;

import org.apache.kafka.common.record.TimestampType;

/**
 * Where a record comes from, and how often it has been tried.
 *
 * @param attempt 1 for the first call; it goes on counting when the partition changes hands
 */
public record RecordInfo(
        String topic, int partition, long offset, long timestamp, TimestampType timestampType, int attempt) {

    @Override
    public String toString() {
        return topic + "-" + partition + "@" + offset;
    }
}
