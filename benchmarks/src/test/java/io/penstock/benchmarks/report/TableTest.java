package io.penstock.benchmarks.report;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.benchmarks.plan.Row;
import io.penstock.benchmarks.plan.Rows;
import io.penstock.benchmarks.side.Result;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TableTest {

    @Test
    void throughputIsComparedWithTheFasterPeer() {
        Comparison strings = comparison("strings", 6_000_000, 2_000_000, 1_500_000);

        assertThat(Table.lines(strings))
                .contains("| penstock | 6,000,000 records/s | 3,000,000 to 12,000,000 |", "**3.00x**");
        assertThat(Chart.svg(List.of(strings))).contains("List&lt;String>", "3.00x", "spring-kafka-stock");
    }

    @Test
    void latencyIsComparedWithTheLowerPeer() {
        assertThat(Table.lines(comparison("latency", 1, 4, 8, 2))).contains("**2.00x**", "**0.500x**");
    }

    @Test
    void theBareProducerIsTheLimitAndNoPeer() {
        List<String> lines = Table.lines(comparison("once", 800, 600, 200, 10, 1_000))
                .lines()
                .toList();

        assertThat(lines.get(0)).endsWith("| **4.00x** | 80.0% |");
        assertThat(lines.get(1)).endsWith("| **3.00x** | 60.0% |");
        assertThat(lines.get(4)).contains("bare-producer").endsWith("|  |  |");
    }

    @Test
    void aSideThatFellBehindHasNoFigureAndIsInNoRatio() {
        double behind = Result.fellBehind().median();

        assertThat(Table.lines(comparison("once-slow", 100, behind, 300)))
                .contains("| spring-kafka-tuned | cannot keep up |", "**3.00x**");
        assertThat(Table.lines(comparison("once-slow", 100, behind, behind))).doesNotContain("**");
        assertThat(Table.lines(comparison("once-slow", behind, 200, 300))).doesNotContain("**");
    }

    private static Comparison comparison(String name, double... medians) {
        Row row = Rows.sets().values().stream()
                .flatMap(List::stream)
                .filter(each -> each.name().equals(name))
                .findFirst()
                .orElseThrow();
        return new Comparison(
                row,
                IntStream.range(0, medians.length)
                        .mapToObj(i -> new Comparison.Entry(
                                row.sides().get(i), Result.of(List.of(medians[i] * 2, medians[i] / 2, medians[i]))))
                        .toList());
    }
}
