package io.penstock.testkit;

import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;

/**
 * A Java installation on this machine.
 *
 * @param release the feature release, such as 17
 */
public record Jdk(int release, Path home) {

    private static final int BASELINE = 17;

    /** The one that runs this JVM. */
    public static Jdk current() {
        return new Jdk(Runtime.version().feature(), Path.of(System.getProperty("java.home")));
    }

    /** The oldest that Penstock supports. */
    public static Jdk oldest() {
        return installed().min(Comparator.comparingInt(Jdk::release)).orElseThrow();
    }

    public static Jdk newest() {
        return installed().max(Comparator.comparingInt(Jdk::release)).orElseThrow();
    }

    public Path java() {
        return home.resolve("bin/java");
    }

    @Override
    public String toString() {
        return "Java " + release;
    }

    /** Looks where package managers, SDKMAN and IDEs put them, and where variables such as JAVA_HOME_21_X64 point. */
    private static Stream<Jdk> installed() {
        String user = System.getProperty("user.home");
        Stream<Path> inFolders = Stream.of(
                        "/usr/lib/jvm",
                        "/usr/java",
                        "/opt/java",
                        "/Library/Java/JavaVirtualMachines",
                        user + "/Library/Java/JavaVirtualMachines",
                        user + "/.sdkman/candidates/java",
                        user + "/.jdks")
                .flatMap(folder -> children(Path.of(folder)).stream())
                .flatMap(home -> Stream.of(home, home.resolve("Contents/Home")));
        Stream<Path> inVariables = System.getenv().entrySet().stream()
                .filter(variable -> variable.getKey().startsWith("JAVA_HOME"))
                .map(Map.Entry::getValue)
                .map(Path::of);
        Stream<Jdk> others = Stream.concat(inFolders, inVariables)
                .filter(home -> Files.isRegularFile(home.resolve("release")))
                .map(home -> new Jdk(Blocking.call(() -> releaseIn(home)), home))
                .filter(jdk -> jdk.release() >= BASELINE && Files.isExecutable(jdk.java()));
        return Stream.concat(Stream.of(current()), others);
    }

    private static List<Path> children(Path folder) {
        if (!Files.isDirectory(folder)) {
            return List.of();
        }
        return Blocking.call(() -> {
            try (Stream<Path> children = Files.list(folder)) {
                return children.sorted().toList();
            }
        });
    }

    private static int releaseIn(Path home) throws IOException {
        Properties release = new Properties();
        try (Reader file = Files.newBufferedReader(home.resolve("release"))) {
            release.load(file);
        }
        return Integer.parseInt(release.getProperty("JAVA_VERSION", "0").replaceFirst("\\D*(\\d+).*", "$1"));
    }
}
