package io.penstock.listener;

/** Which records the pool runs one after another, in offset order. */
public enum Ordering {
    /** Records of one partition whose keys have the same bytes. A record without a key waits for no other. */
    KEY,
    /** All records of one partition. */
    PARTITION,
    /** None. */
    NONE
}
