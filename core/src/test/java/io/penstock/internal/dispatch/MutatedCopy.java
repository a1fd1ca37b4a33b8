package io.penstock.internal.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.tools.ToolProvider;

/** Compiles one main class with a deliberate fault, to show that a test would catch it. */
public final class MutatedCopy {

    private MutatedCopy() {}

    /** Returns the folder of the classes, which must come first on a class path. */
    public static Path compile(String className, String original, String broken, Path directory) throws IOException {
        Path source = Path.of("src/main/java", className.replace('.', '/') + ".java");
        String text = Files.readString(source);
        assertThat(text).containsOnlyOnce(original);
        Path file = Files.writeString(directory.resolve(source.getFileName()), text.replace(original, broken));
        Path classes = Files.createDirectory(directory.resolve("classes"));
        String[] arguments = {
            "-proc:none", "-cp", System.getProperty("java.class.path"), "-d", classes.toString(), file.toString()
        };
        assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments))
                .isZero();
        return classes;
    }
}
