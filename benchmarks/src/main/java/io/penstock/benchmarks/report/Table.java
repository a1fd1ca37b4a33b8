package io.penstock.benchmarks.report;

import io.penstock.benchmarks.side.Result;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.Locale;
import java.util.OptionalDouble;

/** Writes results as a Markdown table, one line for each side. */
public final class Table {

    public static final String HEADER = """
            | Work | Side | Median | Lowest to highest | CPU per record | Retained | Against the best peer | Of the bare producer |
            |---|---|--:|--:|--:|--:|--:|--:|
            """;

    private Table() {}

    public static String lines(Comparison comparison) {
        StringBuilder lines = new StringBuilder();
        String title = comparison.row().title().replace("<", "&lt;");
        for (Comparison.Entry entry : comparison.entries()) {
            Result result = entry.result();
            List<Double> samples = result.samples();
            OptionalDouble ratio = comparison.ratio(entry);
            OptionalDouble share = comparison.shareOfLimit(entry);
            List<String> cells = List.of(
                    title,
                    entry.side().name(),
                    result.keptUp()
                            ? figure(result.median()) + " "
                                    + comparison.row().measure().unit()
                            : "cannot keep up",
                    result.keptUp() ? figure(samples.get(0)) + " to " + figure(samples.get(samples.size() - 1)) : "",
                    result.records() == 0 ? "" : figure((double) result.cpuNanos() / result.records()) + " ns",
                    result.retainedBytes() == 0 ? "" : figure(result.retainedBytes() / 1e6) + " MB",
                    ratio.isEmpty() ? "" : "**" + figure(ratio.getAsDouble()) + "x**",
                    share.isEmpty() ? "" : figure(100 * share.getAsDouble()) + "%");
            lines.append("| ").append(String.join(" | ", cells)).append(" |\n");
            title = "";
        }
        return lines.toString();
    }

    /** Three significant digits: no run repeats more closely than that. */
    static String figure(double value) {
        var rounded = BigDecimal.valueOf(value).round(new MathContext(3));
        int wholeDigits = rounded.precision() - rounded.scale();
        return String.format(Locale.ROOT, "%,." + Math.max(0, 3 - wholeDigits) + "f", rounded);
    }
}
