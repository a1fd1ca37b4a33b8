package io.penstock.sample;

/** What is published for a paid order, under the order's key. */
record Payment(String customer, long cents, String currency) {

    static final String TOPIC = "payments";
}
