package io.penstock.internal.dispatch.history;

import static io.penstock.internal.dispatch.history.Waits.eventually;
import static io.penstock.internal.dispatch.history.Waits.happens;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.testkit.Fault;
import io.penstock.testkit.KafkaProxy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.EndTxnRequestData;
import org.apache.kafka.common.message.EndTxnResponseData;
import org.apache.kafka.common.message.HeartbeatResponseData;
import org.apache.kafka.common.message.TxnOffsetCommitResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/**
 * Faults that meet a member in the middle of a transaction, or of sending results. The member's proxy stops it at a
 * chosen request, so none of them depends on timing. Each has ended, and the group commits again, when its method returns.
 */
final class TransactionFaults {

    /** Among so many successes there are always some with results. */
    private static final int SOME_SUCCESSES = 30;

    private final Trial trial;

    TransactionFaults(Trial trial) {
        this.trial = trial;
    }

    /** The broker commits three times, and each time the connection breaks within its answer. */
    void loseAnswers(int member) {
        try (Fault lost = commitsOf(member).cutResponse()) {
            awaitHits(lost, 3);
        }
        awaitRecovery(member);
    }

    /** The broker commits, but its answer takes longer than the producer's caller, and then the producer, will wait. */
    void delayAnswers(int member) {
        try (Fault late = commitsOf(member).holdResponse()) {
            awaitHits(late, 2);
        }
        awaitRecovery(member);
    }

    /** No commit reaches the broker until the member has given up its producer, not knowing what became of them. */
    void loseCommits(int member) {
        try (Fault lost = commitsOf(member).cutRequest()) {
            awaitHits(lost, 1);
            try (Fault reopened = answersTo(member, ApiKeys.INIT_PRODUCER_ID)) {
                awaitHits(reopened, 1);
            }
        }
        awaitRecovery(member);
    }

    /** Another producer takes a patient member's transactional id just before its commit, as a timeout would. */
    void fenceBeforeItsCommit(int member) {
        try (Fault refused = commitsOf(member)
                .rewriteIf(EndTxnResponseData.class, answer -> answer.errorCode() != 0, answer -> {})) {
            try (Fault held = commitsOf(member).hold()) {
                awaitHits(held, 1);
                String id = trial.proxy(member)
                        .requests(ApiKeys.END_TXN)
                        .get(0)
                        .body(EndTxnRequestData.class)
                        .transactionalId();
                try (Producer<byte[], byte[]> rival = trial.kafka.newProducer(Map.of("transactional.id", id))) {
                    rival.initTransactions();
                }
            }
            awaitHits(refused, 1);
        }
        awaitRecovery(member);
    }

    /** The broker has its results and offsets, and never gets the commit. Another member must be there to take over. */
    void killBeforeItsCommit(int member) {
        try (Fault held = commitsOf(member).hold()) {
            awaitHits(held, 1);
            trial.kill(member);
        }
        trial.group.awaitProgress();
    }

    /** For a patient member without transactions: several calls have succeeded, and the broker never gets their results. */
    void killBeforeItsResultsArrive(int member) {
        Fault held = pileUpResults(
                member, () -> trial.proxy(member).on(ApiKeys.PRODUCE).hold());
        trial.kill(member);
        held.close();
        trial.group.awaitProgress();
    }

    /** Its pending offsets keep the next owner waiting until the broker aborts. Only then does its commit arrive. */
    void freezePastTheTransactionTimeout(int member) {
        try (Fault held = commitsOf(member).hold()) {
            awaitHits(held, 1);
            trial.freezePastItsSession(member);
            trial.group.awaitProgress();
        }
        trial.thaw(member);
        awaitRecovery(member);
    }

    /** A patient member's commit succeeds after its session has run out, and the next owner has asked where to start. */
    void freezeUntilItsSuccessorAsks(int member, int successor) {
        awaitSettledGroup();
        try (Fault committed = successfulCommitsOf(member)) {
            int before;
            try (Fault held = commitsOf(member).hold()) {
                awaitHits(held, 1);
                before = committed.hits();
                trial.freezePastItsSession(member);
                try (Fault asked = answersTo(successor, ApiKeys.OFFSET_FETCH)) {
                    awaitHits(asked, 1);
                }
            }
            awaitHits(committed, before + 1);
        }
        trial.thaw(member);
        awaitRecovery(member);
    }

    /**
     * A patient member is frozen with results in an open transaction, and its offsets reach the broker only when the
     * next owner has committed the same records. Returns the broker's answer to those offsets.
     */
    Errors freezeBeforeItsOffsets(int member) {
        Errors answer = delayOffsets(member, () -> {
            trial.freezePastItsSession(member);
            trial.group.awaitProgress();
        });
        trial.thaw(member);
        awaitRecovery(member);
        return answer;
    }

    /**
     * As {@link #freezeBeforeItsOffsets}, but the member, which must be static, runs on and hears nothing of its removal
     * until its transaction has ended. So the broker's check of the generation is all that stands in its way.
     */
    Errors expelUnawares(int member) {
        KafkaProxy proxy = trial.proxy(member);
        Errors answer;
        awaitSettledGroup();
        try (Fault unaware = proxy.on(ApiKeys.HEARTBEAT)
                .rewriteIf(
                        HeartbeatResponseData.class,
                        beat -> beat.errorCode() == Errors.UNKNOWN_MEMBER_ID.code(),
                        beat -> beat.setErrorCode(Errors.NONE.code()))) {
            answer = delayOffsets(member, () -> {
                trial.expel(member);
                awaitHits(unaware, 1);
                trial.group.awaitProgress();
            });
            awaitEndOfOpenTransactions();
        }
        awaitRecovery(member);
        return answer;
    }

    /** The generation in a patient member's offsets goes out of date on the way, because the only other member leaves. */
    Errors rebalanceBeforeItsOffsets(int member, int leaving) {
        Errors answer = delayOffsets(member, () -> {
            trial.leave(leaving);
            // A member that has lost its session meanwhile cannot join again before its transaction has ended.
            happens(
                    eventually().ignoreExceptions().atMost(Duration.ofSeconds(30)),
                    () -> trial.group.isSharedAmong(List.of(member)));
        });
        awaitRecovery(member);
        return answer;
    }

    /** The coordinator has not seen one member's commit, and its answer to the other's has not arrived. */
    void killTheCoordinator(int unheard, int unanswered, Runnable kill) {
        awaitSettledGroup();
        try (Fault request = commitsOf(unheard).hold();
                Fault answer = commitsOf(unanswered).holdResponse()) {
            awaitHits(request, 1);
            awaitHits(answer, 1);
            trial.members().forEach(trial::noteMishap);
            kill.run();
        }
        awaitRecovery(unheard);
        awaitRecovery(unanswered);
    }

    /** Holds the offsets of a transaction that has results while something else happens, and returns their answer. */
    private Errors delayOffsets(int member, Runnable meanwhile) {
        Queue<Errors> answers = new ConcurrentLinkedQueue<>();
        KafkaProxy proxy = trial.proxy(member);
        Fault previous = pileUpResults(member, () -> commitsOf(member).holdResponse());
        try (Fault answered = proxy.on(ApiKeys.TXN_OFFSET_COMMIT)
                .rewrite(TxnOffsetCommitResponseData.class, answer -> answers.add(errorOf(answer)))) {
            try (Fault held = proxy.on(ApiKeys.TXN_OFFSET_COMMIT).hold()) {
                previous.close();
                awaitHits(held, 1);
                meanwhile.run();
            }
            awaitHits(answered, 1);
            return eventually().until(answers::peek, answer -> answer != null);
        }
    }

    /** Returns the fault that holds up the member's producer, once new results wait behind it. */
    private Fault pileUpResults(int member, Supplier<Fault> hold) {
        for (int tries = 0; tries < 10; tries++) {
            awaitSettledGroup();
            // A backlog would fill the room for results before they are counted.
            trial.group.awaitProgress();
            Fault held = hold.get();
            awaitHits(held, 1);
            if (goesOnSucceeding(member)) {
                return held;
            }
            held.close();
        }
        throw new AssertionError("Member " + member + " makes no calls while its producer waits");
    }

    /** Waits for the success of several calls that begin from now on, in vain if the member loses its partitions. */
    private boolean goesOnSucceeding(int member) {
        Journal journal = trial.journal(member);
        int mark = journal.mark();
        return happens(
                eventually().atMost(Duration.ofSeconds(10)),
                () -> journal.attemptsSince(mark, member).stream()
                                .filter(attempt -> attempt.result() == Attempt.Result.SUCCEEDED)
                                .count()
                        >= SOME_SUCCESSES);
    }

    /** A hand-over would wait for the transaction that a fault is about to hold. */
    private void awaitSettledGroup() {
        eventually().ignoreExceptions().until(() -> trial.group.isSharedAmong(trial.members()));
    }

    private static Errors errorOf(TxnOffsetCommitResponseData answer) {
        return Errors.forCode(answer.topics().get(0).partitions().get(0).errorCode());
    }

    /** Waits until a {@code read_committed} reader can pass all that is in the output now. */
    private void awaitEndOfOpenTransactions() {
        List<TopicPartition> output = trial.workload.output();
        Map<TopicPartition, Long> ends =
                output.stream().collect(Collectors.toMap(Function.identity(), trial.kafka::endOffset));
        eventually().ignoreExceptions().untilAsserted(() -> {
            for (TopicPartition partition : output) {
                assertThat(stableOffset(partition)).isGreaterThanOrEqualTo(ends.get(partition));
            }
        });
    }

    private long stableOffset(TopicPartition partition) throws Exception {
        return trial.kafka
                .admin()
                .listOffsets(
                        Map.of(partition, OffsetSpec.latest()), new ListOffsetsOptions(IsolationLevel.READ_COMMITTED))
                .partitionResult(partition)
                .get()
                .offset();
    }

    /** The member commits again, and so does the whole group. */
    private void awaitRecovery(int member) {
        try (Fault committed = successfulCommitsOf(member)) {
            awaitHits(committed, 2);
        }
        trial.group.awaitProgress();
        trial.noteMishap(member);
    }

    private Fault commitsOf(int member) {
        trial.noteMishap(member);
        return trial.proxy(member)
                .on(ApiKeys.END_TXN)
                .when(request -> request.body(EndTxnRequestData.class).committed());
    }

    private Fault successfulCommitsOf(int member) {
        return commitsOf(member).rewriteIf(EndTxnResponseData.class, answer -> answer.errorCode() == 0, answer -> {});
    }

    private Fault answersTo(int member, ApiKeys api) {
        return trial.proxy(member).on(api).rewriteBytes(answer -> answer);
    }

    private static void awaitHits(Fault fault, int hits) {
        eventually().until(() -> fault.hits() >= hits);
    }
}
