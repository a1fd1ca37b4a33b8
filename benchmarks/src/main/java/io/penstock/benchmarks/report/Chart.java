package io.penstock.benchmarks.report;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Draws each row's ratio as a bar that starts at the best peer, on a logarithmic axis. */
public final class Chart {

    private static final int WIDTH = 900;
    private static final int LEFT = 390;
    private static final int RIGHT = 690;
    private static final int TOP = 52;
    private static final int LINE = 26;
    private static final double[] TICKS = {0.01, 0.1, 0.3, 1, 3, 10, 30, 100, 1_000};

    private record Bar(String label, double ratio, String peer) {}

    private final List<Bar> bars = new ArrayList<>();
    private final StringBuilder svg = new StringBuilder();
    private double lowest = 1;
    private double highest = 2;

    private Chart(List<Comparison> comparisons) {
        for (Comparison comparison : comparisons) {
            for (Comparison.Entry entry : comparison.entries()) {
                comparison.ratio(entry).ifPresent(ratio -> {
                    String variant =
                            entry.side().name().replaceFirst("^penstock", "").replace("-", ", ");
                    String peer = comparison.bestPeer().orElseThrow().side().name();
                    bars.add(new Bar(comparison.row().title() + variant, ratio, peer));
                    lowest = Math.min(lowest, ratio);
                    highest = Math.max(highest, ratio);
                });
            }
        }
    }

    public static String svg(List<Comparison> comparisons) {
        return new Chart(comparisons).draw();
    }

    private String draw() {
        int bottom = TOP + bars.size() * LINE;
        add(
                "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='13'>",
                WIDTH, bottom + 30);
        add("<rect width='100%%' height='100%%' fill='white'/>");
        add(
                "<text x='16' y='28' font-size='16' font-weight='bold'>Penstock against the best peer setting (times better, logarithmic)</text>");
        for (double tick : TICKS) {
            if (tick >= lowest && tick <= highest) {
                add("<path d='M%.1f %d V%d' stroke='%s'/>", x(tick), TOP - 6, bottom, tick == 1 ? "#333" : "#ddd");
                add(
                        "<text x='%.1f' y='%d' text-anchor='middle' fill='#555'>%sx</text>",
                        x(tick),
                        bottom + 18,
                        BigDecimal.valueOf(tick).stripTrailingZeros().toPlainString());
            }
        }
        int y = TOP;
        for (Bar bar : bars) {
            double from = Math.min(x(1), x(bar.ratio()));
            double to = Math.max(x(1), x(bar.ratio()));
            add(
                    "<text x='%d' y='%d' text-anchor='end'>%s</text>",
                    LEFT - 10, y + 14, bar.label().replace("<", "&lt;"));
            add(
                    "<rect x='%.1f' y='%d' width='%.1f' height='18' fill='%s'/>",
                    from, y, to - from, bar.ratio() >= 1 ? "#1f6fb2" : "#c8553d");
            add(
                    "<text x='%.1f' y='%d'>%sx <tspan fill='#777' font-size='11'>%s</tspan></text>",
                    to + 6, y + 14, Table.figure(bar.ratio()), bar.peer());
            y += LINE;
        }
        add("</svg>");
        return svg.toString();
    }

    private double x(double ratio) {
        return LEFT + (RIGHT - LEFT) * Math.log(ratio / lowest) / Math.log(highest / lowest);
    }

    @SuppressWarnings("AnnotateFormatMethod")
    private void add(String element, Object... values) {
        svg.append(String.format(Locale.ROOT, element, values)).append('\n');
    }
}
