package io.penstock.internal.dispatch.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import io.penstock.internal.dispatch.MutatedCopy;
import io.penstock.internal.dispatch.time.Clock;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.slf4j.LoggerFactory;

/** {@code -Dseed=} replays one seed with its log, and {@code -Dseeds=} runs more of them. */
class SimulationTest {

    private static final Long ONLY_SEED = Long.getLong("seed");
    private static final int SEEDS = Integer.getInteger("seeds", 10_000);
    private static final ch.qos.logback.classic.Logger LOG =
            (ch.qos.logback.classic.Logger) LoggerFactory.getLogger("io.penstock.internal.dispatch");

    @BeforeAll
    static void silenceTheLog() {
        LOG.setLevel(ONLY_SEED == null ? Level.OFF : Level.DEBUG);
    }

    @AfterAll
    static void restoreTheLog() {
        LOG.setLevel(null);
    }

    @Test
    void everySeedKeepsTheGuarantees() {
        if (ONLY_SEED != null) {
            Simulation.run(ONLY_SEED);
            return;
        }
        long withParkedKeys = LongStream.range(0, SEEDS)
                .parallel()
                .filter(seed -> Simulation.run(seed).mostParkedKeys() > 0)
                .count();

        assertThat(withParkedKeys).as("seeds in which a key was parked").isGreaterThan(SEEDS / 20);
    }

    @Test
    void aSeedReplaysTheSameSteps() {
        LongStream.range(0, 200)
                .forEach(seed -> assertThat(Simulation.run(seed)).isEqualTo(Simulation.run(seed)));
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(
            delimiter = ';',
            value = {
                "only partitions that are blocked give memory back;execute.Housekeeper;if (reclaim ||;"
                        + "if ((reclaim && (queue.isPaused() || queue.histories().size() > 0)) ||;stands still",
                "any seek's answer is taken for the latest one's;partition.PendingSeek;feed.start().seekToken() == token;true;Replay with",
                "an interrupted call that succeeds is given up;outcome.Outcomes;"
                        + "inseparable || delivery.record().request() == null;beganAt > 0;both succeeded and",
                "a commit does not wait for its results;partition.OffsetCommits;"
                        + "return courier == null ?;return wait != null ?;not published",
                "a commit of unknown outcome is taken for an abort;partition.CommitEntry;"
                        + "return found != null;return committed == null && found != null;published twice",
                "a partition goes while its transaction is under way;partition.TransactionCommits;"
                        + "return rounds.current();return CompletableFuture.completedFuture(null);Replay with"
            })
    void itCatchesAFaultThatIsPutBack(
            String fault, String type, String original, String broken, String message, @TempDir Path directory)
            throws Exception {
        Path classes = MutatedCopy.compile("io.penstock.internal.dispatch." + type, original, broken, directory);
        URL[] path = {
            classes.toUri().toURL(),
            Clock.class.getProtectionDomain().getCodeSource().getLocation(),
            Simulation.class.getProtectionDomain().getCodeSource().getLocation()
        };
        ClassLoader withoutPenstock = new ClassLoader(getClass().getClassLoader()) {
            @Override
            protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                if (name.startsWith("io.penstock.")) {
                    throw new ClassNotFoundException(name);
                }
                return super.loadClass(name, resolve);
            }
        };
        try (URLClassLoader loader = new URLClassLoader(path, withoutPenstock)) {
            Object failure = loader.loadClass(Simulation.class.getName())
                    .getMethod("firstFailure", int.class)
                    .invoke(null, SEEDS);

            assertThat(failure).as(fault).asString().contains(message);
        }
    }
}
