package io.penstock.internal.subscription;

/**
 * A place in a partition's log.
 *
 * @param offset the next offset to read
 * @param epoch the leader epoch of the batch before it, or {@link #NO_EPOCH}
 */
public record Position(long offset, int epoch) {

    public static final int NO_EPOCH = -1;
}
