package io.penstock.benchmarks;

import io.penstock.benchmarks.plan.Row;
import io.penstock.benchmarks.plan.Rows;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** The command line. */
final class Options {

    static final String USAGE = """
            Arguments: [SET | ROW]... [OPTION]...    (default: main)
              --list                 name the sets, rows and sides, and stop
              --sides=REGEX          only the sides whose name contains a match
              --passes=5             timed passes in each JVM; by default 3 in rows that publish
              --pass-ms=500          how long a pass should take; rows that publish take six times that
              --warm-ms=4000         how long to consume before timing
              --forks=1              JVMs for each side
              --scale=1              factor on the number of records in each topic
              --data=DIR             broker data, kept between runs (benchmarks/target/data)
              --out=DIR              table, chart, logs and recordings (benchmarks/target/results)
              --baseline=DIR         also run Penstock's sides on the classes of this compiled checkout
              --jfr                  record each side with Java Flight Recorder
              --jvm=FLAG             a further JVM flag for the sides; may be repeated
              --set=KEY=VALUE        a Spring property, or Parallel Consumer's workers, buffer or eager; may be repeated
              --client=KEY=VALUE     a Kafka consumer key; may be repeated
              --producer=KEY=VALUE   a Kafka producer key, in rows that publish; may be repeated
            """;

    final List<Row> rows = new ArrayList<>();
    final List<String> jvmFlags =
            new ArrayList<>(List.of("-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch", "-XX:+UseParallelGC"));
    final Map<String, String> settings = new HashMap<>();
    final Map<String, String> client = new HashMap<>();
    final Map<String, String> producer = new HashMap<>();
    Pattern sides = Pattern.compile("");
    int passes = 5;
    int publishingPasses = 3;
    int passMillis = 500;
    int warmMillis = 4_000;
    int forks = 1;
    double scale = 1;
    Path data = Path.of("benchmarks/target/data");
    Path out = Path.of("benchmarks/target/results");
    Optional<Path> baseline = Optional.empty();
    boolean jfr;
    boolean list;

    Options(String... arguments) {
        for (String argument : arguments) {
            if (argument.startsWith("--")) {
                String[] parts = argument.split("=", 2);
                option(parts[0], parts.length == 2 ? parts[1] : "");
            } else {
                rows.addAll(named(argument));
            }
        }
        if (rows.isEmpty()) {
            rows.addAll(named("main"));
        }
        if (rows.stream()
                .flatMap(row -> row.sides().stream())
                .noneMatch(side -> sides.matcher(side.name()).find())) {
            throw new IllegalArgumentException("No side of these rows matches " + sides + "; --list names them");
        }
    }

    int passes(Row row) {
        return row.work().publishes() ? publishingPasses : passes;
    }

    int passMillis(Row row) {
        // A pass that ends with a commit has to be long beside the commit interval.
        return passMillis * (row.work().publishes() ? 6 : row.flags().contains(Row.Flag.LONG_PASSES) ? 3 : 1);
    }

    private void option(String name, String value) {
        switch (name) {
            case "--list" -> list = true;
            case "--jfr" -> jfr = true;
            case "--sides" -> sides = Pattern.compile(value);
            case "--passes" -> {
                passes = (int) Math.ceil(positive(name, value));
                publishingPasses = passes;
            }
            case "--pass-ms" -> passMillis = (int) Math.ceil(positive(name, value));
            case "--warm-ms" -> warmMillis = (int) Math.ceil(positive(name, value));
            case "--forks" -> forks = (int) Math.ceil(positive(name, value));
            case "--scale" -> scale = positive(name, value);
            case "--data" -> data = Path.of(value);
            case "--out" -> out = Path.of(value);
            case "--baseline" -> baseline = Optional.of(compiledCheckout(value));
            case "--jvm" -> jvmFlags.add(value);
            case "--set" -> put(settings, name, value);
            case "--client" -> put(client, name, value);
            case "--producer" -> put(producer, name, value);
            default -> throw new IllegalArgumentException("Unknown option " + name);
        }
    }

    private static List<Row> named(String name) {
        Map<String, List<Row>> sets = Rows.sets();
        List<Row> found = sets.getOrDefault(
                name,
                sets.values().stream()
                        .flatMap(List::stream)
                        .filter(row -> row.name().equals(name))
                        .toList());
        if (found.isEmpty()) {
            throw new IllegalArgumentException("No set or row is called " + name + "; --list names them");
        }
        return found;
    }

    private static Path compiledCheckout(String value) {
        Path checkout = Path.of(value).toAbsolutePath();
        if (!Files.isDirectory(checkout.resolve("autoconfigure/target/classes"))) {
            throw new IllegalArgumentException(
                    "--baseline takes a checkout that has been compiled, which " + checkout + " is not");
        }
        return checkout;
    }

    private static double positive(String name, String value) {
        if (!value.matches("\\d*\\.?\\d+") || Double.parseDouble(value) == 0) {
            throw new IllegalArgumentException(name + " takes a number above zero, as in " + name + "=2");
        }
        return Double.parseDouble(value);
    }

    private static void put(Map<String, String> target, String name, String pair) {
        String[] parts = pair.split("=", 2);
        if (parts.length != 2) {
            throw new IllegalArgumentException(name + " takes KEY=VALUE");
        }
        target.put(parts[0], parts[1]);
    }
}
