package io.penstock.benchmarks.data;

import java.util.List;

/** What the JSON listeners bind to. */
public record Order(int number, String customer, long placedAt, boolean gift, List<Line> lines, String note) {

    static final int LINES = 3;

    /** One article of an order. */
    public record Line(String sku, String title, int quantity, double price) {}
}
