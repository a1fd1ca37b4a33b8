package io.penstock.autoconfigure.internal.binding;

import org.jspecify.annotations.Nullable;

/** Makes an object of some bytes. The result never refers to the array, which is reused. */
interface BytesReader {

    @Nullable
    Object read(byte[] data, int start, int length);

    default @Nullable Object read(byte[] data) {
        return read(data, 0, data.length);
    }

    /** Whether the application's JSON mapper does the reading. */
    default boolean usesMapper() {
        return false;
    }
}
