package io.penstock.benchmarks.side;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ResultTimesTest {

    private static final int FIRST_SLOW = 998;

    private final ResultTimes times = new ResultTimes(FIRST_SLOW + 4);

    @Test
    void onlyASlowCallAndWhatWaitsBehindItAreLeftOut() {
        record(FIRST_SLOW - 1, 7, 0, 100);
        record(FIRST_SLOW, 7, 10, 1_100);
        record(FIRST_SLOW + 1, 7, 20, 1_100);
        record(FIRST_SLOW + 2, 8, 30, 1_100);
        record(FIRST_SLOW + 3, 7, 1_200, 1_250);

        assertThat(times.ofOtherKeys(FIRST_SLOW - 1, FIRST_SLOW + 4)).containsExactly(50, 100, 1_070);
        assertThat(times.ofOtherKeys(FIRST_SLOW + 1, FIRST_SLOW + 4))
                .as("a slow call of the pass before still holds its key")
                .containsExactly(50, 1_070);
    }

    @Test
    void oneCallInAThousandIsSlowAndEachPartitionHasItsShare() {
        assertThat(IntStream.range(0, 6_000).filter(PublishingListeners::slow).map(number -> number % 6))
                .containsExactlyInAnyOrder(0, 1, 2, 3, 4, 5);
    }

    private void record(int number, int key, long sent, long visible) {
        times.sent(number, key, sent);
        times.visible(number, visible);
    }
}
