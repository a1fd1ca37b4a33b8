package io.penstock.internal.fetch;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.internal.support.LoopClock;
import org.junit.jupiter.api.Test;

class FetchPaceTest {

    private static int waitAfterEmptyPolls(FetchPace pace, int polls) {
        for (int i = 0; i < polls; i++) {
            FetchPace.Wait wait = pace.choose(true, false, false);
            pace.answered(wait, wait.millis(), true, false);
        }
        return pace.choose(true, false, false).millis();
    }

    @Test
    void anIdleListenerPollsLessOftenUntilARecordComes() {
        FetchPace pace = new FetchPace(new LoopClock(), 500, 1, true);

        assertThat(waitAfterEmptyPolls(pace, 5)).isEqualTo(500);
        assertThat(waitAfterEmptyPolls(pace, 1)).isEqualTo(2000);
        pace.answered(pace.choose(true, false, false), 1500, false, false);
        assertThat(waitAfterEmptyPolls(pace, 0)).isEqualTo(500);
    }

    @Test
    void aWaitThatCouldDelayRecordsOrThatTheUserHasSetStays() {
        assertThat(waitAfterEmptyPolls(new FetchPace(new LoopClock(), 500, 1000, true), 10))
                .isEqualTo(500);
        assertThat(waitAfterEmptyPolls(new FetchPace(new LoopClock(), 500, 1, false), 10))
                .isEqualTo(500);
    }
}
