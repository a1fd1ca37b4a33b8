package io.penstock.autoconfigure.internal.binding;

import io.penstock.internal.record.RecordBlock;
import io.penstock.listener.UnbindableRecordException;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/** A record whose key or value could not be read. It fails only when that part is asked for. */
final class PartlyReadRecord extends ConsumerRecord<Object, Object> {

    /** Stands in the place of a key or value. */
    record Unreadable(UnbindableRecordException error) {

        @Override
        public String toString() {
            return "(unreadable)";
        }
    }

    private PartlyReadRecord(ConsumerRecord<Object, Object> record) {
        super(
                record.topic(),
                record.partition(),
                record.offset(),
                record.timestamp(),
                record.timestampType(),
                record.serializedKeySize(),
                record.serializedValueSize(),
                record.key(),
                record.value(),
                record.headers(),
                record.leaderEpoch());
    }

    /** A plain record, unless the key or the value is {@link Unreadable}. */
    static ConsumerRecord<Object, Object> of(
            RecordBlock block, int index, @Nullable Object key, @Nullable Object value, Headers headers) {
        ConsumerRecord<Object, Object> record = block.toRecord(index, key, value, headers);
        return key instanceof Unreadable || value instanceof Unreadable ? new PartlyReadRecord(record) : record;
    }

    @Override
    public Object key() {
        return unlessUnreadable(super.key());
    }

    @Override
    public Object value() {
        return unlessUnreadable(super.value());
    }

    private static Object unlessUnreadable(Object part) {
        if (part instanceof Unreadable unreadable) {
            throw unreadable.error();
        }
        return part;
    }
}
