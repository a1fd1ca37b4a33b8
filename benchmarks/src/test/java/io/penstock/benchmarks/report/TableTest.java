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

    private static Comparison comparison(String name, double... medians) {
        Row row = Rows.sets().get("main").stream()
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
