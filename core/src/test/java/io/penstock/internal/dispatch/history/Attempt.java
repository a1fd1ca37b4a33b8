package io.penstock.internal.dispatch.history;

/**
 * One listener call for one record. Times are {@link System#nanoTime}, which all processes of a machine share.
 *
 * @param end equal to the start if the process was killed during the call
 */
record Attempt(int member, int offset, int key, long start, long end, Result result) {

    enum Result {
        CUT_OFF,
        SUCCEEDED,
        FAILED,
        /** Failed in a way that makes a dead letter. */
        REJECTED
    }

    boolean isFinal() {
        return result == Result.SUCCEEDED || result == Result.REJECTED;
    }
}
