package io.penstock.listener;

import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Keeps records from a listener. Several threads may call it at once; what it throws counts as the listener's failure. */
@FunctionalInterface
public interface RecordFilter {

    /** Returns false to finish the record without calling the listener. Key and value are as the listener gets them. */
    boolean accept(String listenerId, ConsumerRecord<?, ?> record);
}
