package org.springframework.samples.shop;

import io.penstock.annotation.ConsumerListener;

/** Stands for an application that grew out of one of Spring's samples, and kept its package. */
public class SampleOrders implements AutoCloseable {

    @ConsumerListener(id = "sample", topics = "t")
    void on(String order) {}

    @Override
    public void close() {}
}
