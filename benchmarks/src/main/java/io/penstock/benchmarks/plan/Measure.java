package io.penstock.benchmarks.plan;

/** The figure that a row compares. */
public enum Measure {
    THROUGHPUT("records/s"),
    LATENCY("ms p99"),
    RESULT_LATENCY("ms p99"),
    IDLE_CPU("ms CPU/s"),
    HAND_OVER("ms"),
    START_UP("ms");

    private final String unit;

    Measure(String unit) {
        this.unit = unit;
    }

    public String unit() {
        return unit;
    }

    /** How many times better {@code figure} is than {@code other}. */
    public double ratio(double figure, double other) {
        return this == THROUGHPUT ? figure / other : other / figure;
    }

    /** Whether the records are sent during the measurement instead of before it. */
    public boolean live() {
        return this == LATENCY || this == RESULT_LATENCY || this == HAND_OVER;
    }
}
