package io.penstock.executablejar;

import static io.penstock.executablejar.Order.Behaviour.FAIL_UNTIL_REPAIRED;
import static io.penstock.executablejar.Order.Behaviour.KILL_THE_LISTENER_ONCE;
import static io.penstock.executablejar.Order.Behaviour.STOP_THE_LISTENER;
import static io.penstock.executablejar.Order.Behaviour.SUCCEED;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.testkit.Jdk;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** An application without a web server ends with its last listener, and its exit code says how. */
class ExitCodeTest {

    @TempDir
    Path directory;

    @ParameterizedTest
    @MethodSource("jdks")
    void theLastListenersDeathGivesOne(Jdk jdk) throws IOException {
        try (Deployment app = deploy(jdk, "threaded")) {
            app.send("threaded", FAIL_UNTIL_REPAIRED, List.of("fatal"));

            assertThat(app.process.awaitExit()).isOne();
            assertThat(app.committed("threaded", 0)).isNotPositive();
        }
    }

    @ParameterizedTest
    @MethodSource("jdks")
    void aDeathIsNotForgottenWhileOtherListenersGoOn(Jdk jdk) throws IOException {
        try (Deployment app = deploy(jdk, "threaded", "pooled")) {
            app.send("threaded", FAIL_UNTIL_REPAIRED, List.of("fatal"));
            app.process.awaitOutput("no restart, since its failure policy stopped it");
            app.send("pooled", SUCCEED, List.of("later"));
            app.awaitCaughtUp("pooled");

            app.send("pooled", STOP_THE_LISTENER, List.of("last"));

            assertThat(app.process.awaitExit()).isOne();
        }
    }

    @ParameterizedTest
    @MethodSource("jdks")
    void theJvmOutlivesARestartAndAStopOnPurposeGivesZero(Jdk jdk) throws IOException {
        try (Deployment app = deploy(jdk, "pooled")) {
            app.send("pooled", KILL_THE_LISTENER_ONCE, List.of("killer"));
            app.send("pooled", STOP_THE_LISTENER, List.of("last"));

            assertThat(app.process.awaitExit()).isZero();
            assertThat(app.handled("pooled", "")).containsExactly("killer", "last");
            assertThat(app.committed("pooled", 0)).isEqualTo(2);
        }
    }

    static Stream<Jdk> jdks() {
        return Stream.of(Jdk.oldest(), Jdk.newest()).distinct();
    }

    private Deployment deploy(Jdk jdk, String... listeners) throws IOException {
        return new Deployment(
                jdk,
                directory,
                List.of(listeners),
                "--spring.main.web-application-type=none",
                "--penstock.listeners.threaded.on-failure=stop");
    }
}
