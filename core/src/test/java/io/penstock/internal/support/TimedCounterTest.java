package io.penstock.internal.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.internal.engine.EngineStatus.Activity;
import org.junit.jupiter.api.Test;

class TimedCounterTest {

    @Test
    void aSlowOperationLeavesTheMeanAndTheMaximumButNotTheTotals() {
        TimedCounter counter = new TimedCounter();
        counter.succeeded(0, 5_000);
        counter.succeeded(40_000, 40_010);

        assertThat(counter.<Activity>read(59_010, Activity::new))
                .isEqualTo(new Activity(2, 0, 5_010, 2_505, 5_000, 19_000));
        assertThat(counter.<Activity>read(60_010, Activity::new)).isEqualTo(new Activity(2, 0, 5_010, 10, 10, 20_000));
        assertThat(counter.<Activity>read(90_010, Activity::new))
                .isEqualTo(new Activity(2, 0, 5_010, Double.NaN, Double.NaN, 50_000));
    }
}
