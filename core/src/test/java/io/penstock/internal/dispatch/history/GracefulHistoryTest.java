package io.penstock.internal.dispatch.history;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.internal.dispatch.ListenerRuntime;
import io.penstock.internal.dispatch.Mode;
import io.penstock.testkit.KafkaCluster;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class GracefulHistoryTest {

    @TempDir
    Path directory;

    static Stream<Arguments> modesAndProtocols() {
        return Arrays.stream(Mode.values())
                .flatMap(mode -> Stream.of("classic", "consumer").map(protocol -> Arguments.of(mode, protocol)));
    }

    @ParameterizedTest
    @MethodSource("modesAndProtocols")
    void joiningAndLeavingUnderLoadKeepsEveryPromiseAndRepeatsNothing(Mode mode, String protocol) {
        joinAndLeave(mode, protocol, Publishing.NONE);
    }

    @ParameterizedTest
    @CsvSource({
        "OWN_THREAD, consumer, EXACTLY_ONCE",
        "POOL_BY_KEY, classic, EXACTLY_ONCE",
        "OWN_THREAD, classic, AT_LEAST_ONCE",
        "POOL_BY_KEY, consumer, AT_LEAST_ONCE"
    })
    void joiningAndLeavingRepeatsNoResultAndNoCallThatHasOne(Mode mode, String protocol, Publishing publishing) {
        OutputChecker.Counts output = joinAndLeave(mode, protocol, publishing).output();

        assertThat(output.results()).isPositive();
        assertThat(output.repeated()).isZero();
    }

    private Verdict joinAndLeave(Mode mode, String protocol, Publishing publishing) {
        long seed = Long.getLong("seed", 1);
        Random random = new Random(seed);
        Trial.Load load = new Trial.Load(4, 5000, 4, 100, 45_000).publishing(publishing);
        try (Trial trial = new Trial(KafkaCluster.shared(), directory, protocol, seed, load).withEveryShape()) {
            List<ListenerRuntime> members = new ArrayList<>(List.of(trial.joinHere(mode)));
            for (int change = 0; change < 5; change++) {
                trial.letPass(500 + random.nextInt(500));
                if (members.size() == 1 || (members.size() == 2 && random.nextBoolean())) {
                    members.add(trial.joinHere(mode));
                } else {
                    members.remove(random.nextInt(members.size())).stop().join();
                }
            }
            trial.group.awaitADeadLetter();

            Verdict verdict = trial.finish(mode.ordering);

            assertThat(verdict.violations()).isEmpty();
            assertThat(verdict.repeats()).isZero();
            assertThat(verdict.deadLetters()).isPositive();
            return verdict;
        }
    }
}
