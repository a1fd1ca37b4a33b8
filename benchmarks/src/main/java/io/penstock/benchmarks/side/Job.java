package io.penstock.benchmarks.side;

import io.penstock.benchmarks.data.Dataset;
import io.penstock.benchmarks.plan.Measure;
import io.penstock.benchmarks.plan.Side;
import io.penstock.benchmarks.plan.Work;

/**
 * Everything that the JVM of one side is told.
 *
 * @param side with the address and security keys of its route among its client keys
 * @param servers the plain address, for the harness's own producer and admin client
 */
public record Job(
        Measure measure,
        Dataset data,
        Work work,
        Side side,
        String servers,
        String group,
        int warmMillis,
        int passMillis,
        int passes,
        boolean memory) {

    public static final String RESULTS_SUFFIX = "-results";

    public String resultsTopic() {
        return group + RESULTS_SUFFIX;
    }

    String topic() {
        return measure.live() ? group : data.topic();
    }
}
