package io.penstock.autoconfigure.internal.binding;

import org.apache.kafka.clients.consumer.ConsumerRecord;

/** A record that the filters have let through, and its number in the call. */
record AdmittedRecord(int index, ConsumerRecord<?, ?> record) {}
