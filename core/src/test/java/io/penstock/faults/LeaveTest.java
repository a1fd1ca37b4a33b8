package io.penstock.faults;

import static org.apache.kafka.common.protocol.ApiKeys.CONSUMER_GROUP_HEARTBEAT;
import static org.apache.kafka.common.protocol.ApiKeys.JOIN_GROUP;
import static org.apache.kafka.common.protocol.ApiKeys.LEAVE_GROUP;
import static org.apache.kafka.common.protocol.ApiKeys.OFFSET_COMMIT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.testkit.Fault;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.CloseOptions.GroupMembershipOperation;
import org.apache.kafka.clients.consumer.RetriableCommitFailedException;
import org.apache.kafka.common.errors.WakeupException;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A member that closes leaves nothing behind that the group would wait for. */
class LeaveTest extends ProxyFixture {

    /** Longer than any test waits. */
    private static final String LONG_SESSION = "session.timeout.ms=600000";

    @ParameterizedTest
    @EnumSource(names = {"DEFAULT", "REMAIN_IN_GROUP"})
    void aMemberThatClosesBeforeItKnowsItsIdHoldsUpNoRebalance(GroupMembershipOperation operation) {
        Reader stayer = reader().subscribe(HUNDRED.topic());
        pollUntil(() -> stayer.owns() == 1);
        Fault lateId = proxy.on(JOIN_GROUP).times(1).delayResponse(Duration.ofMillis(500));
        Reader visitor = reader(LONG_SESSION).subscribe(HUNDRED.topic());
        pollUntil(() -> lateId.hits() == 1);

        visitor.close(CloseOptions.groupMembershipOperation(operation));

        int generation = stayer.consumer.groupMetadata().generationId();
        stayer.consumer.enforceRebalance();
        pollUntil(() -> stayer.consumer.groupMetadata().generationId() > generation);
        assertThat(KAFKA.describeGroup(group).members()).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {EAGER, BY_EPOCH})
    void theLeaveFollowsACoordinatorThatHasMoved(String protocol) {
        Reader reader = reader(protocol).subscribe(HUNDRED.topic());
        expectNumbers(reader, 0, 100);
        Fault leaves = protocol.equals(EAGER)
                ? proxy.on(LEAVE_GROUP)
                : proxy.on(CONSUMER_GROUP_HEARTBEAT)
                        .when(request -> request.body(ConsumerGroupHeartbeatRequestData.class)
                                        .memberEpoch()
                                < 0);
        leaves.times(1).refuse(Errors.NOT_COORDINATOR);

        reader.close();

        assertThat(leaves.hits()).isOne();
        assertThat(KAFKA.describeGroup(group).members()).isEmpty();
    }

    @Test
    void aCommitThatNeverGetsThroughDoesNotCostTheLeave() {
        Reader reader = reader(LONG_SESSION).subscribe(HUNDRED.topic());
        expectNumbers(reader, 0, 100);
        proxy.on(OFFSET_COMMIT).refuse(Errors.COORDINATOR_LOAD_IN_PROGRESS);
        List<Exception> outcomes = new ArrayList<>();
        // Unlike an asynchronous commit, this one is retried, even after its caller has been woken.
        reader.consumer.wakeup();
        assertThatThrownBy(reader.consumer::commitSync).isInstanceOf(WakeupException.class);
        reader.consumer.commitAsync((offsets, error) -> outcomes.add(error));

        reader.close(CloseOptions.timeout(Duration.ofSeconds(2)));

        assertThat(outcomes).singleElement().isInstanceOf(RetriableCommitFailedException.class);
        pollUntil(() -> KAFKA.describeGroup(group).members().isEmpty());
    }
}
