package io.penstock.internal.engine;

import static io.penstock.internal.engine.ScriptedEngine.P0;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.internal.metadata.Brokers;
import io.penstock.internal.subscription.Position;
import io.penstock.internal.subscription.Subscription;
import io.penstock.internal.wire.Api;
import io.penstock.internal.wire.Route;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.DisconnectException;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How soon a commit reaches a new coordinator, on a fake clock and with Kafka's default back-offs. */
class CoordinatorFailoverStepsTest {

    private static final int RETRY_BACKOFF_MS = 100;
    private static final int LONGEST_RECONNECT_BACKOFF_MS = 1_000;

    private final ScriptedEngine engine = new ScriptedEngine(Map.of("group.id", "g"));
    private CompletableFuture<Void> commit;

    @BeforeEach
    void commitToTheOldCoordinator() {
        engine.coordinatorHost = "old.invalid";
        engine.subscribe(Subscription.manual(List.of(P0)));
        engine.answerCommitted(5, Errors.NONE, P0);
        engine.seek(P0, 5, Position.NO_EPOCH);
        commit = engine.commit(engine.feeds.get(P0), 9);
    }

    @ParameterizedTest
    @ValueSource(ints = {150, 500, 950})
    void theSuccessorOfADeadCoordinatorGetsTheCommitWithinOneBackOff(int millisSinceLastRefusal) {
        for (int i = 0; i < 9; i++) {
            engine.pass(LONGEST_RECONNECT_BACKOFF_MS);
            failPendingCommit();
        }
        engine.pass(millisSinceLastRefusal);

        expectCommitAtSuccessorWithin(RETRY_BACKOFF_MS);
    }

    @Test
    void theSuccessorOfAFrozenCoordinatorGetsTheCommitLongBeforeTheRequestTimesOut() {
        engine.pass(9_000);
        assertThat(engine.network.disconnected)
                .as("a coordinator that may only be slow")
                .isEmpty();

        expectCommitAtSuccessorWithin(1_000);
    }

    @Test
    void aBrokerThatHasFailedLatelyIsStillAskedAboutAFrozenCoordinator() {
        Brokers brokers = engine.steps.metadata.view().brokers();
        Route other = brokers.any();
        engine.moreBrokers = List.of("old.invalid");
        engine.refreshMetadata();
        brokers.failed(other);
        engine.pass(9_000);

        expectCommitAtSuccessorWithin(1_000);
    }

    @Test
    void aLoadingCoordinatorIsAskedAtAnEvenPaceUntilThatIsAnOutage() {
        for (int waited = 0; waited <= 30_000; waited += RETRY_BACKOFF_MS) {
            engine.answerCommit(P0, Errors.COORDINATOR_LOAD_IN_PROGRESS);
            assertThat(engine.network.pending(Api.OFFSET_COMMIT)).isEmpty();
            engine.pass(RETRY_BACKOFF_MS);
        }

        int attempts = 0;
        for (int waited = 0; waited < 10_000; waited += RETRY_BACKOFF_MS) {
            if (!engine.network.pending(Api.OFFSET_COMMIT).isEmpty()) {
                engine.answerCommit(P0, Errors.COORDINATOR_LOAD_IN_PROGRESS);
                attempts++;
            }
            engine.pass(RETRY_BACKOFF_MS);
        }
        assertThat(attempts).isBetween(5, 20);
    }

    private void expectCommitAtSuccessorWithin(int millis) {
        engine.network.disconnected.clear();
        engine.coordinatorHost = "new.invalid";

        engine.pass(millis);

        assertThat(engine.network.disconnected)
                .contains(engine.network.pending(Api.OFFSET_COMMIT).get(0).route());
        failPendingCommit();
        assertThat(engine.network.pending(Api.OFFSET_COMMIT))
                .extracting(sent -> sent.route().host())
                .containsExactly("new.invalid");
        engine.answerCommit(P0, Errors.NONE);
        assertThat(commit).isCompleted();
    }

    private void failPendingCommit() {
        engine.network.take(Api.OFFSET_COMMIT).request().onFailure().accept(new DisconnectException());
        engine.run();
    }
}
