package io.penstock.testkit;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;

/** Temporary directories and the processes that write to them, all gone when this JVM exits. */
final class Scratch {
    private static final Path ROOT = Blocking.call(() -> Files.createTempDirectory("penstock-testkit"));
    private static final Queue<ChildJvm> CHILDREN = new ConcurrentLinkedQueue<>();

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(Scratch::cleanUp, "testkit-clean-up"));
    }

    private Scratch() {}

    static Path directory(String prefix) {
        return Blocking.call(() -> Files.createTempDirectory(ROOT, prefix));
    }

    static void closeAtExit(ChildJvm child) {
        CHILDREN.add(child);
    }

    private static void cleanUp() {
        CHILDREN.forEach(ChildJvm::close);
        try (Stream<Path> files = Files.walk(ROOT)) {
            files.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
