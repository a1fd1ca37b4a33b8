package io.penstock.benchmarks.side;

import java.util.List;
import java.util.stream.Stream;

/**
 * What one side measured.
 *
 * @param samples one figure for each timed pass, in the unit of the row's measure
 * @param records read in the timed passes of a throughput row; otherwise zero
 * @param cpuNanos used by the whole process in those passes
 * @param retainedBytes live heap plus direct buffers, or zero if not measured
 */
public record Result(List<Double> samples, long records, long cpuNanos, long retainedBytes) {

    public Result {
        samples = samples.stream().sorted().toList();
    }

    public static Result of(List<Double> samples) {
        return new Result(samples, 0, 0, 0);
    }

    /** Of a side that could not take the input as fast as it came, so that its latency has no bound. */
    public static Result fellBehind() {
        return of(List.of(Double.POSITIVE_INFINITY));
    }

    public boolean keptUp() {
        return !samples.contains(Double.POSITIVE_INFINITY);
    }

    public Result plus(Result other) {
        return new Result(
                Stream.concat(samples.stream(), other.samples.stream()).toList(),
                records + other.records,
                cpuNanos + other.cpuNanos,
                Math.max(retainedBytes, other.retainedBytes));
    }

    public double median() {
        return (samples.get((samples.size() - 1) / 2) + samples.get(samples.size() / 2)) / 2;
    }
}
