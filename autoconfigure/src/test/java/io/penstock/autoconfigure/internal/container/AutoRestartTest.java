package io.penstock.autoconfigure.internal.container;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.autoconfigure.internal.container.AutoRestart.Outlook;
import io.penstock.internal.dispatch.ListenerStatus.State;
import io.penstock.internal.dispatch.StoppedByPolicyException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.FencedInstanceIdException;
import org.apache.kafka.common.errors.InconsistentClusterIdException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AutoRestartTest implements AutoRestart.Target {

    private final List<Long> startSeconds = new ArrayList<>();
    private Duration now = Duration.ZERO;
    private State state = State.STOPPED;
    private Class<?> death = OutOfMemoryError.class;
    private CompletableFuture<Void> ended = CompletableFuture.completedFuture(null);
    private Runnable onStart = () -> {};
    private final AutoRestart restarts = new AutoRestart("orders", this, () -> now.toNanos());

    @BeforeEach
    void startAndDie() {
        restarts.start();
        state = State.DEAD;
    }

    @Test
    void fiveRestartsBackOffAndThenTheListenerIsBroken() {
        for (int second = 0; second < 100; second++) {
            restarts.step();
            state = State.DEAD;
            restarts.step();
            now = now.plusSeconds(1);
        }

        assertThat(startSeconds).containsExactly(0L, 1L, 3L, 7L, 15L, 31L);
        assertThat(restarts.step()).isEqualTo(Outlook.BROKEN);

        restarts.start();
        assertThat(restarts.plan()).isNull();
        state = State.DEAD;
        assertThat(restarts.step()).isEqualTo(Outlook.ALIVE);
    }

    @Test
    void aStartThatFailsCountsAsADeath() {
        onStart = () -> {
            throw new IllegalStateException("no key store");
        };

        assertThat(after(100)).isEqualTo(Outlook.BROKEN);
        assertThat(startSeconds).containsExactly(0L, 1L, 3L, 7L, 15L, 31L);
    }

    @Test
    void rareDeathsNeverAddUp() {
        for (int deaths = 0; deaths < 10; deaths++) {
            state = State.DEAD;
            restarts.step();
            assertThat(restarts.plan()).isEqualTo("restart 1 of 5, after 1 s");
            assertThat(after(601)).isEqualTo(Outlook.ALIVE);
        }
    }

    @Test
    void aRestartWaitsForTheOldThreads() {
        ended = new CompletableFuture<>();
        assertThat(after(20)).isEqualTo(Outlook.ALIVE);
        assertThat(state).isEqualTo(State.DEAD);

        ended.complete(null);
        restarts.step();

        assertThat(startSeconds).containsExactly(0L, 20L);
    }

    @Test
    void aStopCallsTheRestartOff() {
        restarts.step();
        restarts.stop();

        assertThat(after(100)).isEqualTo(Outlook.LEFT_DEAD);
        assertThat(startSeconds).hasSize(1);
    }

    @Test
    void aStopByThePolicyHolds() {
        death = StoppedByPolicyException.class;

        assertThat(restarts.isWanted()).isFalse();
        assertThat(after(100)).isEqualTo(Outlook.LEFT_DEAD);
        assertThat(startSeconds).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(classes = {FencedInstanceIdException.class, InconsistentClusterIdException.class})
    void whatNoRestartCuresIsBrokenAtOnce(Class<?> cause) {
        death = cause;

        assertThat(restarts.step()).isEqualTo(Outlook.BROKEN);
        assertThat(after(100)).isEqualTo(Outlook.BROKEN);
        assertThat(startSeconds).hasSize(1);
    }

    private Outlook after(int seconds) {
        for (int second = 0; second < seconds; second++) {
            restarts.step();
            now = now.plusSeconds(1);
        }
        return restarts.step();
    }

    @Override
    public State state() {
        return state;
    }

    @Override
    public String deathType() {
        return death.getName();
    }

    @Override
    public void start() {
        startSeconds.add(now.toSeconds());
        onStart.run();
        state = State.RUNNING;
    }

    @Override
    public CompletableFuture<Void> stop() {
        return ended;
    }
}
