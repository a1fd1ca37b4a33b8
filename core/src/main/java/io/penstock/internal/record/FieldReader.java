package io.penstock.internal.record;

import org.apache.kafka.common.errors.CorruptRecordException;

/** Reads the variable-length fields of records, and never beyond its end. Owned by the method that creates it. */
final class FieldReader {

    private final byte[] data;
    private final int end;
    private int position;

    FieldReader(byte[] data, int start, int end) {
        this.data = data;
        this.position = start;
        this.end = end;
    }

    int position() {
        return position;
    }

    int varint() {
        // One and two bytes cover lengths and deltas below 8,192, which is nearly all of them.
        int at = position;
        if (at + 1 < end) {
            int first = data[at];
            if (first >= 0) {
                position = at + 1;
                return (first >>> 1) ^ -(first & 1);
            }
            int second = data[at + 1];
            if (second >= 0) {
                position = at + 2;
                return (((first & 0x7f) | second << 7) >>> 1) ^ -(first & 1);
            }
        }
        long value = varlong();
        if (value != (int) value) {
            throw new CorruptRecordException("a length or an offset delta does not fit in 32 bits");
        }
        return (int) value;
    }

    long varlong() {
        long raw = 0;
        for (int shift = 0; shift < Long.SIZE && position < end; shift += 7) {
            long part = data[position++];
            raw |= (part & 0x7f) << shift;
            if (part >= 0) {
                return (raw >>> 1) ^ -(raw & 1);
            }
        }
        throw new CorruptRecordException("a number in a record has no end");
    }

    /** Returns where the skipped bytes start. */
    int skip(int length) {
        int start = position;
        if (length < 0 || length > end - start) {
            throw badLength(length, end - start);
        }
        position = start + length;
        return start;
    }

    int skipNullable(int length) {
        return skip(length == -1 ? 0 : length);
    }

    void skipHeaders() {
        int count = varint();
        if (count < 0) {
            throw new CorruptRecordException("a record has a negative number of headers");
        }
        for (int i = 0; i < count; i++) {
            skip(varint());
            skipNullable(varint());
        }
    }

    private static CorruptRecordException badLength(int length, int left) {
        return new CorruptRecordException("a field claims " + length + " bytes where " + left + " are left");
    }
}
