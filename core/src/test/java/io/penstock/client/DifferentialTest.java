package io.penstock.client;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The same random program, over the same log, must give the same transcript from both consumers. */
class DifferentialTest {

    private static final Map<RandomLog.Kind, RandomLog> LOGS = new HashMap<>();

    static Stream<Arguments> fewSeeds() {
        return seeds(0, 6);
    }

    static Stream<Arguments> manySeeds() {
        return seeds(6, Integer.getInteger("differential.seeds", 36));
    }

    private static Stream<Arguments> seeds(int from, int to) {
        RandomLog.Kind[] kinds = RandomLog.Kind.values();
        return IntStream.range(from, to)
                .boxed()
                .flatMap(seed -> Stream.of("classic", "consumer")
                        .map(protocol -> Arguments.of(seed, kinds[seed % kinds.length], protocol)));
    }

    @ParameterizedTest
    @MethodSource("fewSeeds")
    void bothConsumersAgree(int seed, RandomLog.Kind kind, String protocol) throws Exception {
        if (!LOGS.containsKey(kind)) {
            LOGS.put(kind, RandomLog.write(kind, kind.name().hashCode()));
        }
        RandomLog log = LOGS.get(kind);

        List<String> expected = new RandomProgram(seed, log, protocol).run(Client.KAFKA);
        List<String> actual = new RandomProgram(seed, log, protocol).run(Client.PENSTOCK);

        assertThat(expected).anyMatch(line -> line.startsWith("ConsumerRecord"));
        int line = Arrays.mismatch(actual.toArray(), expected.toArray());
        if (line >= 0) {
            assertThat(upTo(actual, line))
                    .as("line %d with seed %d, %s, %s", line, seed, kind, protocol)
                    .isEqualTo(upTo(expected, line));
        }
    }

    @Tag("long")
    @ParameterizedTest
    @MethodSource("manySeeds")
    void bothConsumersAgreeOnManyMorePrograms(int seed, RandomLog.Kind kind, String protocol) throws Exception {
        bothConsumersAgree(seed, kind, protocol);
    }

    private static String upTo(List<String> transcript, int line) {
        return String.join("\n", transcript.subList(Math.max(0, line - 3), Math.min(transcript.size(), line + 1)));
    }
}
