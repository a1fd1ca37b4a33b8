package io.penstock.sample;

/** The JSON value of a record in the topic; the key is the customer. */
public record Order(String customer, long cents, String currency) {

    static final String TOPIC = "orders";
}
