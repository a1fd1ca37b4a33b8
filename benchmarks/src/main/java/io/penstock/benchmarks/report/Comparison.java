package io.penstock.benchmarks.report;

import io.penstock.benchmarks.plan.Row;
import io.penstock.benchmarks.plan.Side;
import io.penstock.benchmarks.side.Result;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;

/** The results of one row. */
public record Comparison(Row row, List<Entry> entries) {

    /** The result of one side. */
    public record Entry(Side side, Result result) {}

    /** How many times better a Penstock side did than the best peer; empty for other sides, and without both figures. */
    OptionalDouble ratio(Entry entry) {
        Optional<Entry> best = bestPeer();
        return !entry.side().penstock() || !entry.result().keptUp() || best.isEmpty()
                ? OptionalDouble.empty()
                : OptionalDouble.of(row.measure()
                        .ratio(entry.result().median(), best.get().result().median()));
    }

    /** A side's rate as a share of the bare producer's; empty for that producer, and if it did not run. */
    OptionalDouble shareOfLimit(Entry entry) {
        return entries.stream()
                .filter(limit -> limit.side().library() == Side.Library.BARE_PRODUCER && !limit.equals(entry))
                .mapToDouble(limit -> entry.result().median() / limit.result().median())
                .findFirst();
    }

    Optional<Entry> bestPeer() {
        return entries.stream()
                .filter(entry -> entry.side().peer() && entry.result().keptUp())
                .max(Comparator.comparingDouble(
                        entry -> row.measure().ratio(entry.result().median(), 1)));
    }
}
