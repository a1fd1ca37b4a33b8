package io.penstock.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;

/** A main class in a JVM of its own, which dies with this one. Its output goes to a file. */
public final class ChildJvm implements AutoCloseable {
    /** Flags for the cheapest start. */
    public static final List<String> QUICK_START =
            List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xms128m", "-Xmx512m");

    private final Process process;
    private final Path log;

    private ChildJvm(Process process, Path log) {
        this.process = process;
        this.log = log;
    }

    /** Starts a class from this JVM's class path. */
    public static ChildJvm start(Class<?> mainClass, String... args) {
        return start(System.getProperty("java.class.path"), QUICK_START, mainClass.getName(), List.of(args));
    }

    public static ChildJvm start(String classPath, List<String> jvmFlags, String mainClass, List<String> args) {
        List<String> command = new ArrayList<>();
        command.add(Jdk.current().java().toString());
        command.addAll(jvmFlags);
        command.addAll(List.of("-cp", classPath + File.pathSeparator + testkitLocation()));
        command.addAll(List.of(ChildMain.class.getName(), mainClass));
        command.addAll(args);
        return start(new ProcessBuilder(command));
    }

    /** Starts any command, such as {@code java -jar}. It ends when this JVM exits, but not if this JVM is killed. */
    public static ChildJvm start(ProcessBuilder builder) {
        Path log = Scratch.directory("jvm").resolve("output.log");
        builder.redirectErrorStream(true).redirectOutput(log.toFile());
        ChildJvm child = new ChildJvm(Blocking.call(builder::start), log);
        Scratch.closeAtExit(child);
        return child;
    }

    public long pid() {
        return process.pid();
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    /** Standard output and standard error so far. */
    public String output() {
        return new String(Blocking.call(() -> Files.readAllBytes(log)), UTF_8);
    }

    /** Waits for the text, and fails at once if the process ends without printing it. */
    public void awaitOutput(String text) {
        awaitWhileAlive(() -> output().contains(text), "'" + text + "'");
    }

    public int awaitExit() {
        Blocking.until(() -> !isAlive(), () -> "the end of a process that printed:\n" + output());
        return process.exitValue();
    }

    /** SIGTERM; returns the exit code. */
    public int stop() {
        // Process.destroy would also close standard input, which the child takes for its parent's death.
        process.toHandle().destroy();
        return awaitExit();
    }

    /** SIGKILL. */
    public void kill() {
        process.destroyForcibly();
        Blocking.get(process.onExit());
    }

    /** SIGSTOP. */
    public void freeze() {
        signal("STOP");
    }

    /** SIGCONT. */
    public void thaw() {
        signal("CONT");
    }

    @Override
    public void close() {
        kill();
    }

    void awaitWhileAlive(Callable<Boolean> condition, String awaited) {
        Blocking.until(
                () -> {
                    boolean alive = isAlive();
                    boolean met = condition.call();
                    if (!met && !alive) {
                        throw new IllegalStateException("The process ended before " + awaited + ":\n" + output());
                    }
                    return met;
                },
                () -> awaited + " from a process that printed:\n" + output());
    }

    private void signal(String name) {
        ProcessBuilder kill = new ProcessBuilder("sh", "-c", "kill -" + name + " " + pid());
        if (Blocking.call(() -> kill.start().waitFor()) != 0) {
            throw new IllegalStateException("Could not send SIG" + name + " to process " + pid());
        }
    }

    private static Path testkitLocation() {
        return Path.of(Blocking.call(
                ChildMain.class.getProtectionDomain().getCodeSource().getLocation()::toURI));
    }
}
