package io.penstock.benchmarks;

import io.penstock.benchmarks.data.Dataset;
import io.penstock.benchmarks.data.Topics;
import io.penstock.benchmarks.plan.Measure;
import io.penstock.benchmarks.plan.Row;
import io.penstock.benchmarks.plan.Row.Flag;
import io.penstock.benchmarks.plan.Rows;
import io.penstock.benchmarks.plan.Side;
import io.penstock.benchmarks.report.Chart;
import io.penstock.benchmarks.report.Comparison;
import io.penstock.benchmarks.report.Table;
import io.penstock.benchmarks.side.Job;
import io.penstock.benchmarks.side.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;

/** Starts a broker, fills the topics that are missing, runs each side of each row, and reports. */
public final class Benchmark {

    private final Options options;
    private final BenchmarkBroker broker;
    private final Topics topics;
    private final List<Comparison> comparisons = new ArrayList<>();
    private final List<String> failures = new ArrayList<>();

    private Benchmark(Options options, BenchmarkBroker broker, Topics topics) {
        this.options = options;
        this.broker = broker;
        this.topics = topics;
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        Options options;
        try {
            options = new Options(args);
        } catch (IllegalArgumentException e) {
            System.err.println(e.getMessage() + "\n\n" + Options.USAGE);
            System.exit(2);
            return;
        }
        if (options.list) {
            list();
            return;
        }
        List<String> failures;
        try (var broker = new BenchmarkBroker(options.data);
                var topics = new Topics(broker.servers())) {
            failures = new Benchmark(options, broker, topics).run();
        }
        failures.forEach(System.err::println);
        System.exit(failures.isEmpty() ? 0 : 1);
    }

    private static void list() {
        Rows.sets().forEach((set, rows) -> {
            System.out.println(set);
            for (Row row : rows) {
                String sides = row.sides().stream().map(Side::name).collect(Collectors.joining(" "));
                System.out.printf("  %-24s %-54s %s%n", row.name(), row.title(), sides);
            }
        });
        System.out.println("\n" + Options.USAGE);
    }

    private List<String> run() throws IOException, InterruptedException {
        Files.createDirectories(options.out);
        Files.createDirectories(options.data);
        // An interrupted run may have left gigabytes of results.
        topics.deleteEndingIn(Job.RESULTS_SUFFIX);
        // All writing comes first, so that it is over before anything is timed.
        for (Row row : options.rows) {
            if (!row.measure().live()) {
                fillOnce(row.data().scaled(options.scale));
            }
        }
        StringBuilder table = new StringBuilder(environment()).append("\n\n").append(Table.HEADER);
        System.out.print(table);
        for (Row row : options.rows) {
            if (row.flags().contains(Flag.NEEDS_JAVA_21) && Runtime.version().feature() < 21) {
                System.err.println("Left out " + row.name() + ", which needs Java 21 or later");
                continue;
            }
            Comparison comparison = compare(row);
            comparisons.add(comparison);
            System.out.print(Table.lines(comparison));
            Files.writeString(options.out.resolve("results.md"), table.append(Table.lines(comparison)));
            Files.writeString(options.out.resolve("results.svg"), Chart.svg(comparisons));
        }
        System.out.println("\nTable, chart and logs are in " + options.out);
        return failures;
    }

    private void fillOnce(Dataset data) throws IOException {
        Path marker = options.data.resolve(data.topic() + ".filled");
        if (!Files.exists(marker)) {
            System.err.println("Filling " + data.topic());
            topics.fill(data);
            Files.createFile(marker);
        }
    }

    private Comparison compare(Row row) throws IOException, InterruptedException {
        if (row.measure() == Measure.LATENCY && options.sides.pattern().isEmpty()) {
            // Otherwise the first side would also pay for the broker's compiling its code for small requests.
            measure(row, row.sides().get(row.sides().size() - 1));
        }
        // A JVM starts only once, so there each pass is a fork.
        int forks = options.forks * (row.measure() == Measure.START_UP ? options.passes : 1);
        Map<Side, Result> results = new LinkedHashMap<>();
        List<Side> sides = sidesOf(row);
        // The sides take turns, so that a slow minute of the machine falls on all of them.
        for (int fork = 0; fork < forks; fork++) {
            for (Side side : List.copyOf(sides)) {
                try {
                    results.merge(side, measure(row, side), Result::plus);
                } catch (IllegalStateException e) {
                    failures.add(String.valueOf(e.getMessage()));
                    sides.remove(side);
                    results.remove(side);
                }
            }
        }
        List<Comparison.Entry> entries = new ArrayList<>();
        results.forEach((side, result) -> entries.add(new Comparison.Entry(side, result)));
        return new Comparison(row, entries);
    }

    private List<Side> sidesOf(Row row) {
        List<Side> sides = new ArrayList<>();
        for (Side side : row.sides()) {
            if (options.sides.matcher(side.name()).find()) {
                sides.add(side);
                if (options.baseline.isPresent() && side.penstock()) {
                    sides.add(side.asBaseline());
                }
            }
        }
        return sides;
    }

    private Result measure(Row row, Side side) throws IOException, InterruptedException {
        Job job = job(row, side);
        if (row.measure().live()) {
            topics.create(job.group(), row.data().partitions());
        }
        try {
            return new SideLauncher(options).run(row.name() + "." + side.name(), job);
        } finally {
            topics.delete(job.group());
            topics.delete(job.resultsTopic());
        }
    }

    private Job job(Row row, Side side) {
        return new Job(
                row.measure(),
                row.data().scaled(options.scale),
                row.work(),
                side.withClient(broker.client(row.route()))
                        .withClient(options.client)
                        .withProducer(options.producer)
                        .withSettings(options.settings),
                broker.servers(),
                row.name() + "-" + UUID.randomUUID(),
                options.warmMillis,
                options.passMillis(row),
                options.passes(row),
                row.flags().contains(Flag.MEMORY));
    }

    private String environment() {
        return "%d cores, %s %s, Java %s, `%s`; %s after %d ms of warm-up, in %d JVM for each side."
                .formatted(
                        Runtime.getRuntime().availableProcessors(),
                        System.getProperty("os.name"),
                        System.getProperty("os.arch"),
                        Runtime.version(),
                        String.join(" ", options.jvmFlags),
                        options.rows.stream()
                                .map(row -> options.passes(row) + " timed passes of about " + options.passMillis(row)
                                        + " ms")
                                .distinct()
                                .collect(Collectors.joining(" or ")),
                        options.warmMillis,
                        options.forks);
    }
}
