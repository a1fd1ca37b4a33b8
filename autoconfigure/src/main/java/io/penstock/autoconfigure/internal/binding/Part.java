package io.penstock.autoconfigure.internal.binding;

import io.penstock.listener.UnbindableRecordException;
import org.jspecify.annotations.Nullable;

/** A part of a record, as messages name it. Messages never quote its content, because they reach logs and endpoints. */
record Part(String name, boolean isKey) {

    static final Part KEY = new Part("key", true);
    static final Part VALUE = new Part("value", false);

    static Part header(String name) {
        return new Part("header '" + name + "'", false);
    }

    /** How to read this part in a format that binding does not know. */
    String deserializerAdvice() {
        return isKey || equals(VALUE) ? "set " + name + "-deserializer" : "decode a byte[] yourself";
    }

    UnbindableRecordException unbindable(String predicate, @Nullable Throwable cause) {
        return new UnbindableRecordException("The record's " + name + " " + predicate, cause, isKey);
    }
}
