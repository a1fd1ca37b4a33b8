package io.penstock.internal.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class GrowingDelayTest {

    @Test
    void doublesUpToTheLongest() {
        GrowingDelay delay = GrowingDelay.doubling(Duration.ofMillis(100), Duration.ofMillis(500));

        assertThat(IntStream.rangeClosed(1, 5)
                        .mapToObj(failures -> delay.after(failures).toMillis()))
                .containsExactly(100L, 200L, 400L, 500L, 500L);
    }

    @Test
    void takesAFractionalMultiplier() {
        assertThat(new GrowingDelay(Duration.ofMillis(100), 1.5, Duration.ofSeconds(1)).after(3))
                .hasMillis(225);
    }

    @Test
    void theLongestAlsoLimitsTheFirstWait() {
        assertThat(GrowingDelay.doubling(Duration.ofSeconds(5), Duration.ofSeconds(1))
                        .after(1))
                .hasSeconds(1);
    }

    @Test
    void nothingOverflowsAfterVeryManyFailures() {
        Duration hour = Duration.ofHours(1);

        assertThat(GrowingDelay.doubling(Duration.ofMillis(1), hour).after(Integer.MAX_VALUE))
                .isEqualTo(hour);
        assertThat(GrowingDelay.doubling(Duration.ZERO, hour).after(Integer.MAX_VALUE))
                .isZero();
        assertThat(GrowingDelay.doubling(hour, Duration.ofMillis(Long.MAX_VALUE))
                        .after(100))
                .hasNanos(Long.MAX_VALUE);
    }
}
