package io.penstock.autoconfigure;

import io.penstock.annotation.ConsumerListener;

/** A listener for another class loader to define, as Boot's restart class loader does with an application's classes. */
class Reloaded {

    record Order(String id) {}

    private volatile Order last;

    @ConsumerListener(topics = "${topic}")
    void on(Order order) {
        last = order;
    }

    @Override
    public String toString() {
        return String.valueOf(last);
    }
}
