package io.penstock.internal.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class RecentRateTest {

    private static final Duration WINDOW = Duration.ofSeconds(30);
    private static final long SECOND = 1_000_000_000;

    private final AtomicLong total = new AtomicLong(300);

    @Test
    void forgetsGrowthThatIsTwoWindowsOld() {
        RecentRate rate = new RecentRate(total::get, 0, WINDOW, Duration.ZERO);

        assertThat(rate.perSecond(30 * SECOND)).isEqualTo(10);
        assertThat(rate.perSecond(50 * SECOND)).isEqualTo(6);
        assertThat(rate.perSecond(60 * SECOND)).isZero();
    }

    @Test
    void spreadsEarlyGrowthOverTheShortestSpan() {
        assertThat(new RecentRate(total::get, 0, WINDOW, Duration.ZERO).perSecond(SECOND))
                .isEqualTo(300);
        assertThat(new RecentRate(total::get, 0, WINDOW, WINDOW).perSecond(SECOND))
                .isEqualTo(10);
    }
}
