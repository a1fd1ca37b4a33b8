package io.penstock.internal.dispatch.failure;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.subscription.Subscription;
import io.penstock.listener.FailurePolicy;
import io.penstock.listener.OnFailure;
import io.penstock.listener.RecordInfo;
import io.penstock.listener.UnbindableRecordException;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.common.record.TimestampType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FailureJudgeTest {

    private static final long MINUTE = TimeUnit.MINUTES.toNanos(1);

    private final DispatchSettings.Builder settings = DispatchSettings.builder("test", "group", Subscription.NONE);

    private static RecordInfo attempt(int number) {
        return new RecordInfo("topic", 0, 0, 0, TimestampType.CREATE_TIME, number);
    }

    @ParameterizedTest
    @CsvSource({"1, 100", "2, 200", "5, 1600", "10, 30000", "2000000000, 30000"})
    void delaysGrowToTheirLimitWithJitter(int attempt, long millis) {
        FailureJudge judge = new FailureJudge(settings.build(), null);

        List<Duration> delays = Stream.generate(
                        () -> judge.judge(attempt(attempt), new IOException()).delay())
                .limit(20)
                .distinct()
                .toList();

        assertThat(delays)
                .hasSizeGreaterThan(1)
                .allSatisfy(delay ->
                        assertThat(delay).isBetween(Duration.ofMillis(millis * 8 / 10), Duration.ofMillis(millis)));
    }

    @Test
    void neverRetriedFailuresAreGivenUpAtOnceAndLeaveTheBreakerClosed() {
        DispatchSettings.Retry retry =
                new DispatchSettings.Retry(3, Duration.ZERO, 1, Duration.ZERO, List.of(IOException.class));
        FailureJudge judge =
                new FailureJudge(settings.onFailure(OnFailure.SKIP).retry(retry).build(), null);

        for (int i = 0; i < 10; i++) {
            assertThat(judge.judge(attempt(1), new IllegalStateException(new java.io.EOFException()))
                            .action())
                    .isEqualTo(OnFailure.SKIP);
            assertThat(judge.judge(attempt(1), new UnbindableRecordException("bad", null))
                            .action())
                    .isEqualTo(OnFailure.SKIP);
        }
        assertThat(judge.isBreakerOpen()).isFalse();
    }

    @Test
    void aNeverRetriedFailureIsHeldWhenNothingMayBeDropped() {
        DispatchSettings.Retry retry =
                new DispatchSettings.Retry(3, Duration.ZERO, 1, Duration.ZERO, List.of(IOException.class));

        assertThat(new FailureJudge(settings.retry(retry).build(), null).judge(attempt(1), new IOException()))
                .isEqualTo(FailurePolicy.Decision.retryAfter(ConfiguredPolicy.HOLD));
    }

    @Test
    void aPolicyThatFailsMeansARetry() {
        assertThat(new FailureJudge(settings.build(), failure -> null)
                        .judge(attempt(1), new IOException())
                        .action())
                .isEqualTo(OnFailure.RETRY);
    }

    @Test
    void anOutageOfTenMinutesCostsFourRecordsAndOneAMinute() {
        CircuitBreaker breaker = new CircuitBreaker("test", DispatchSettings.Breaker.DEFAULT);

        long givenUp = LongStream.range(0, 6000)
                .filter(tick -> breaker.mayGiveUp(tick * MINUTE / 600))
                .count();

        assertThat(givenUp).isEqualTo(4 + 9);
        assertThat(breaker.isOpen()).isTrue();
        breaker.succeeded();
        assertThat(breaker.isOpen()).isFalse();
        assertThat(breaker.mayGiveUp(10 * MINUTE)).isTrue();
    }

    @Test
    void aBreakerThatIsSwitchedOffNeverOpens() {
        CircuitBreaker breaker =
                new CircuitBreaker("test", new DispatchSettings.Breaker(false, 1, Duration.ofMinutes(1), List.of()));

        assertThat(LongStream.range(0, 10).allMatch(breaker::mayGiveUp)).isTrue();
    }
}
