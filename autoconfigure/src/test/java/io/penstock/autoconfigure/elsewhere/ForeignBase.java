package io.penstock.autoconfigure.elsewhere;

import io.penstock.annotation.ConsumerListener;

/** A listener that a subclass in another package inherits, but cannot override. */
public class ForeignBase {

    @ConsumerListener(id = "inherited", topics = "t")
    void on(String value) {}
}
