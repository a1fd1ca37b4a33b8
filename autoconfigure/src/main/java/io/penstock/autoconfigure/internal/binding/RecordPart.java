package io.penstock.autoconfigure.internal.binding;

import io.penstock.listener.UnbindableRecordException;
import org.jspecify.annotations.Nullable;

/** A part of a record, as messages name it. Messages never quote its content, because they reach logs and endpoints. */
record RecordPart(String name, boolean isKey) {

    static final RecordPart KEY = new RecordPart("key", true);
    static final RecordPart VALUE = new RecordPart("value", false);

    static RecordPart header(String name) {
        return new RecordPart("header '" + name + "'", false);
    }

    /** How to read this part in a format that binding does not know. */
    String deserializerAdvice() {
        return isKey || equals(VALUE) ? "set " + name + "-deserializer" : "decode a byte[] yourself";
    }

    UnbindableRecordException unbindable(String predicate, @Nullable Throwable cause) {
        return new UnbindableRecordException("The record's " + name + " " + predicate, cause, isKey);
    }
}
