package io.penstock.autoconfigure.internal.binding;

import org.jspecify.annotations.Nullable;

/** Makes an object of some bytes. The result never refers to the array, which is reused. */
interface BytesReader {

    @Nullable
    Object read(byte[] data, int start, int length);
}
