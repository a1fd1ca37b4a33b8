package io.penstock.internal.dispatch.outcome;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.dispatch.StopSwitch;
import io.penstock.internal.dispatch.progress.Marks;
import io.penstock.internal.dispatch.queue.RecordHistory;
import io.penstock.internal.dispatch.time.Clock;
import io.penstock.internal.subscription.Subscription;
import io.penstock.listener.FailurePolicy;
import io.penstock.listener.OnFailure;
import io.penstock.listener.RecordInfo;
import io.penstock.listener.UnbindableRecordException;
import java.io.IOException;
import java.net.ConnectException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.kafka.common.record.TimestampType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FailureJudgeTest {

    private static final long MINUTE = TimeUnit.MINUTES.toNanos(1);
    private static final Exception BAD = new IllegalStateException("bad");

    private final DispatchSettings.Builder settings = DispatchSettings.builder("test", "group", Subscription.NONE);
    private final Random random = new Random(1);
    private long now = 1;
    private CircuitBreaker breaker;
    private FailureJudge judge;

    private final Clock clock = new Clock() {
        @Override
        public long nanos() {
            return now;
        }

        @Override
        public long wallMillis() {
            return TimeUnit.NANOSECONDS.toMillis(now);
        }

        @Override
        public double random() {
            return random.nextDouble();
        }
    };

    private void judgeBy(DispatchSettings.Builder builder, FailurePolicy policy) {
        DispatchSettings built = builder.build();
        breaker = new CircuitBreaker("test", built.breaker());
        judge = new FailureJudge(built, policy, breaker, clock, new StopSwitch(cause -> {}));
    }

    private Verdict fail(int attempt, long firstBeganAt, Throwable error) {
        RecordInfo record = new RecordInfo("topic", 0, 0, 0, TimestampType.CREATE_TIME, attempt);
        return judge.decide(new Attempt(record, ++now, firstBeganAt), record, error);
    }

    /** The record's attempts run out, and no other call has ended meanwhile. */
    private Verdict exhaust(Throwable error) {
        long began = now + 1;
        fail(1, began, error);
        return fail(3, began, error);
    }

    private Duration delayOf(Verdict verdict) {
        return Duration.ofNanos(((Verdict.Retry) verdict).next().until() - now);
    }

    @ParameterizedTest
    @CsvSource({"2, 200", "5, 1600", "10, 30000", "2000000000, 30000"})
    void delaysGrowToTheirLimitWithJitter(int attempt, long millis) {
        judgeBy(settings, null);

        assertThat(Stream.generate(() -> delayOf(fail(attempt, 1, BAD)))
                        .limit(20)
                        .distinct())
                .hasSizeGreaterThan(1)
                .allSatisfy(delay ->
                        assertThat(delay).isBetween(Duration.ofMillis(millis * 8 / 10), Duration.ofMillis(millis)));
    }

    @Test
    void theFirstDelayIsNeverShortened() {
        judgeBy(settings, null);

        assertThat(delayOf(fail(1, 1, BAD))).isEqualTo(Duration.ofMillis(100));
    }

    @Test
    void onlyTheWaitsBeforeAttemptsRunOutArePlanned() {
        judgeBy(settings, null);

        assertThat(Stream.of(1, 2, 3)
                        .map(attempt ->
                                ((Verdict.Retry) fail(attempt, 1, BAD)).next().reason()))
                .containsExactly(
                        RecordHistory.Reason.PLANNED_RETRY,
                        RecordHistory.Reason.PLANNED_RETRY,
                        RecordHistory.Reason.RETRY);
    }

    @Test
    void neverRetriedFailuresAreGivenUpAtOnceEvenIfTheyLookLikeAnOutage() {
        judgeBy(settings.onFailure(OnFailure.SKIP).retry(neverOn(IOException.class)), null);

        for (int i = 0; i < 100; i++) {
            assertThat(fail(1, now, new IllegalStateException(new ConnectException())))
                    .isInstanceOf(Verdict.Skip.class);
        }
        assertThat(breaker.isPacing()).isFalse();
    }

    @Test
    void aNeverRetriedFailureIsHeldWhenNothingMayBeDropped() {
        judgeBy(settings.retry(neverOn(IOException.class)), null);

        assertThat(((Verdict.Retry) fail(1, 1, new IOException())).next().reason())
                .isEqualTo(RecordHistory.Reason.HOLD);
    }

    private static DispatchSettings.Retry neverOn(Class<? extends Throwable> type) {
        return new DispatchSettings.Retry(3, Duration.ZERO, 1, Duration.ZERO, List.of(type));
    }

    @Test
    void aPolicyThatReturnsNothingOrThrowsAnErrorMeansARetry() {
        judgeBy(settings, failure -> null);
        assertThat(fail(1, 1, BAD)).isInstanceOf(Verdict.Retry.class);

        judgeBy(settings, failure -> {
            throw new NoClassDefFoundError();
        });
        assertThat(fail(1, 1, BAD)).isInstanceOf(Verdict.Retry.class);
    }

    @Test
    void anUnrecognisedOutageOfTenMinutesCostsFourRecordsAndOneAMinute() {
        judgeBy(settings.onFailure(OnFailure.SKIP), null);

        int givenUp = 0;
        for (; now < 10 * MINUTE; now += MINUTE / 600) {
            givenUp += exhaust(BAD) instanceof Verdict.Skip ? 1 : 0;
        }

        assertThat(givenUp).isEqualTo(4 + 9);
        assertThat(breaker.isOpen()).isTrue();
        breaker.succeeded(++now);
        assertThat(breaker.isOpen()).isFalse();
        assertThat(exhaust(BAD)).isInstanceOf(Verdict.Skip.class);
    }

    @Test
    void aSuccessProvesARecordBadOnlyIfItsCallBeganLater() {
        judgeBy(
                settings.onFailure(OnFailure.SKIP)
                        .breaker(new DispatchSettings.Breaker(true, 1, Duration.ofHours(1), List.of())),
                null);
        now = 100;
        fail(1, 100, BAD);

        breaker.succeeded(99);
        assertThat(fail(3, 100, BAD)).isInstanceOf(Verdict.Retry.class);

        breaker.succeeded(++now);
        assertThat(fail(4, 100, BAD)).isInstanceOf(Verdict.Skip.class);
    }

    static Stream<Throwable> outages() {
        return Stream.of(
                new ConnectException(),
                new IllegalStateException(new java.net.http.HttpConnectTimeoutException("slow")),
                new java.util.concurrent.RejectedExecutionException(),
                new java.sql.SQLTransientConnectionException(),
                new SQLException("the database system is starting up", "57P03"),
                new java.io.EOFException("named by the user, through its superclass"));
    }

    @ParameterizedTest
    @org.junit.jupiter.params.provider.MethodSource("outages")
    void aRecordWhoseDependencyIsUnreachableIsKeptWhileOthersSucceed(Throwable error) {
        List<Class<? extends Throwable>> named =
                error instanceof java.io.EOFException ? List.of(IOException.class) : List.of();
        judgeBy(
                settings.breaker(new DispatchSettings.Breaker(true, 5, Duration.ofMinutes(1), named)),
                failure -> FailurePolicy.Decision.deadLetter());

        for (; now < 10 * MINUTE; now += MINUTE) {
            breaker.succeeded(++now);
            assertThat(fail(50, 1, error)).isInstanceOf(Verdict.Retry.class);
        }
        assertThat(fail(1, 1, new SQLException("duplicate key", "23505"))).isInstanceOf(Verdict.DeadLetter.class);
    }

    @Test
    void aPartialOutageKeepsItsBackOffAndOnlyATotalOneIsProbedSooner() {
        judgeBy(settings, null);
        for (int i = 0; i < 100; i++) {
            assertThat(delayOf(fail(8, 1, new ConnectException()))).isGreaterThan(Duration.ofSeconds(10));
        }

        now += TimeUnit.SECONDS.toNanos(2);

        assertThat(delayOf(fail(8, 1, new ConnectException()))).isEqualTo(Duration.ofMillis(100));
    }

    @Test
    void whenNothingBindsLettersGoAtOnceButSkipsStop() {
        Exception unbindable = new UnbindableRecordException("not JSON", null);
        judgeBy(settings.onFailure(OnFailure.DEAD_LETTER), null);
        assertThat(Stream.generate(() -> fail(1, now + 1, unbindable)).limit(300))
                .allMatch(Verdict.DeadLetter.class::isInstance);

        judgeBy(settings.onFailure(OnFailure.SKIP), null);
        assertThat(Stream.generate(() -> fail(1, now + 1, unbindable))
                        .limit(300)
                        .filter(Verdict.Skip.class::isInstance))
                .hasSize(20);
    }

    @Test
    void aBreakerThatIsSwitchedOffHoldsNothingBack() {
        judgeBy(
                settings.onFailure(OnFailure.SKIP)
                        .breaker(new DispatchSettings.Breaker(false, 1, Duration.ofMinutes(1), List.of())),
                null);

        assertThat(Stream.generate(() -> exhaust(new ConnectException())).limit(10))
                .allMatch(Verdict.Skip.class::isInstance);
        assertThat(breaker.isPacing()).isFalse();
    }

    @Test
    void anInheritedWaitIsCutToTodaysLongestDelay() {
        judgeBy(settings, null);

        assertThat(judge.inheritedWait(new Marks.Retry(0, 1, 20_000)).until() - now)
                .isEqualTo(TimeUnit.SECONDS.toNanos(20));
        assertThat(judge.inheritedWait(new Marks.Retry(0, 1, 9_000_000)).until() - now)
                .isEqualTo(TimeUnit.SECONDS.toNanos(30));
    }
}
