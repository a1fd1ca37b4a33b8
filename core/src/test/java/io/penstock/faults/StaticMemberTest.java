package io.penstock.faults;

import static org.apache.kafka.common.protocol.ApiKeys.CONSUMER_GROUP_HEARTBEAT;
import static org.apache.kafka.common.protocol.ApiKeys.DESCRIBE_GROUPS;
import static org.apache.kafka.common.protocol.ApiKeys.HEARTBEAT;
import static org.apache.kafka.common.protocol.ApiKeys.JOIN_GROUP;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.testkit.Fault;
import io.penstock.testkit.ProxiedRequest;
import java.nio.ByteBuffer;
import java.util.Map;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.consumer.internals.ConsumerProtocol;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The coordinator gives a returning static member its old partitions with no rebalance, even if others have no owner. */
class StaticMemberTest extends ProxyFixture {

    private final String topic = KAFKA.createTopic(4);

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void partitionsThatAMemberWasGivingUpGetAnOwnerWhenItReturns(boolean mayDescribeGroup) {
        if (!mayDescribeGroup) {
            proxy.on(DESCRIBE_GROUPS).refuse(Errors.GROUP_AUTHORIZATION_FAILED);
        }
        Reader before = member("a").subscribe(topic);
        pollUntil(() -> before.owns() == 4);
        Fault secondRound =
                proxy.on(JOIN_GROUP).when(join -> claimedPartitions(join) == 2).cutRequest();
        // It is dynamic, so that it does not look for partitions without an owner itself.
        Reader other = reader(COOPERATIVE).subscribe(topic);
        pollUntil(() -> secondRound.hits() > 0);
        before.close();
        secondRound.close();
        assertThat(other.owns()).isZero();

        Reader after = member("a").subscribe(topic);

        pollUntil(() -> after.owns() == 2 && other.owns() == 2);
        assertThat(after.errors).isEmpty();
    }

    @Test
    void aTopicThatTheMemberHasAddedGetsAnOwner() {
        Reader before = member("a").subscribe(topic);
        pollUntil(() -> before.owns() == 4);
        before.close();

        Reader after = member("a").subscribe(topic, HUNDRED.topic());

        expectNumbers(after, 0, 100);
    }

    @Test
    void partitionsThatWereCreatedWhileTheLeaderWasAwayGetAnOwner() throws Exception {
        Reader before = member("a").subscribe(topic);
        pollUntil(() -> before.owns() == 4);
        before.close();
        KAFKA.admin()
                .createPartitions(Map.of(topic, NewPartitions.increaseTo(6)))
                .all()
                .get();
        pollUntil(() -> KAFKA.describe(topic).partitions().size() == 6);

        Reader after = member("a").subscribe(topic);

        pollUntil(() -> after.owns() == 6);
        assertThat(after.lost).isEmpty();
    }

    @Test
    void aReturnToAGroupInWhichEveryPartitionHasAnOwnerStartsNoRebalance() {
        Reader before = member("a").subscribe(topic);
        Reader other = reader(COOPERATIVE).subscribe(topic);
        pollUntil(() -> before.owns() == 2 && other.owns() == 2);
        before.close();
        int generation = other.consumer.groupMetadata().generationId();
        int looks = count(DESCRIBE_GROUPS);

        Reader after = member("a").subscribe(topic);
        pollUntil(() -> after.owns() == 2 && count(DESCRIBE_GROUPS) > looks);
        pollThrough(10, HEARTBEAT);

        assertThat(after.consumer.groupMetadata().generationId()).isEqualTo(generation);
        assertThat(count(DESCRIBE_GROUPS)).isEqualTo(looks + 1);
    }

    @Test
    void aMemberThatMissesTheAnswerToItsJoinIsNotLockedOutByItself() {
        // A coordinator that is still loading would refuse the join, and then nothing would be lost.
        assertThat(KAFKA.committed(group)).isEmpty();
        Fault lostAnswer = proxy.on(CONSUMER_GROUP_HEARTBEAT).times(1).cutResponse();

        expectNumbers(reader(BY_EPOCH, "group.instance.id=a").subscribe(HUNDRED.topic()), 0, 100);

        assertThat(lostAnswer.hits()).isOne();
    }

    @Test
    void aTwinThatTriesToReleaseItsOwnIdDoesNotDisturbTheHolder() {
        Reader holder = reader(Map.of("bootstrap.servers", KAFKA.bootstrapServers()), BY_EPOCH, "group.instance.id=a")
                .subscribe(topic);
        pollUntil(() -> holder.owns() == 4);
        proxy.on(CONSUMER_GROUP_HEARTBEAT).times(1).cutResponse();

        Reader twin = reader(BY_EPOCH, "group.instance.id=a").subscribe(topic);

        assertThat(firstError(twin))
                .isInstanceOf(Errors.UNRELEASED_INSTANCE_ID.exception().getClass());
        assertThat(KAFKA.describeGroup(group).members()).singleElement().satisfies(member -> {
            assertThat(member.consumerId())
                    .isEqualTo(holder.consumer.groupMetadata().memberId());
            assertThat(member.memberEpoch())
                    .hasValueSatisfying(epoch -> assertThat(epoch).isPositive());
        });
    }

    private Reader member(String instanceId) {
        return reader(COOPERATIVE, "group.instance.id=" + instanceId, "session.timeout.ms=600000");
    }

    private static int claimedPartitions(ProxiedRequest join) {
        byte[] subscription = join.body(JoinGroupRequestData.class)
                .protocols()
                .iterator()
                .next()
                .metadata();
        return ConsumerProtocol.deserializeSubscription(ByteBuffer.wrap(subscription))
                .ownedPartitions()
                .size();
    }
}
