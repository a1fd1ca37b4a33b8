package io.penstock.faults;

import static org.apache.kafka.common.protocol.ApiKeys.CONSUMER_GROUP_HEARTBEAT;
import static org.apache.kafka.common.protocol.ApiKeys.HEARTBEAT;
import static org.apache.kafka.common.protocol.ApiKeys.OFFSET_COMMIT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.FencedInstanceIdException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RebalanceTest extends ProxyFixture {

    @ParameterizedTest
    @ValueSource(strings = {COOPERATIVE, BY_EPOCH})
    void pausingResumingAndResubscribingNeverRewind(String protocol) {
        TopicPartition partition = newPartition(Map.of());
        Reader reader = reader(protocol, "max.poll.records=7").subscribe(partition.topic());
        pollUntil(() -> reader.owns() == 1);
        Random random = new Random(12);

        for (int round = 0; round < 100; round++) {
            KAFKA.sendNumbers(partition, round * 10, round * 10 + 10);
            if (random.nextInt(3) == 0) {
                reader.consumer.pause(List.of(partition));
            } else {
                reader.consumer.resume(List.of(partition));
            }
            if (round == 50) {
                reader.subscribe(partition.topic(), KAFKA.createTopic(1));
            }
            reader.poll();
        }
        pollUntil(() -> reader.owns() == 2);
        reader.consumer.resume(List.of(partition));

        expectNumbers(reader, 0, 1000);
    }

    @ParameterizedTest
    @ValueSource(strings = {EAGER, COOPERATIVE, BY_EPOCH})
    void aPartitionThatComesBackStartsAtTheOtherMembersCommit(String protocol) {
        String topic = KAFKA.createTopic(2);
        List<TopicPartition> both = List.of(new TopicPartition(topic, 0), new TopicPartition(topic, 1));
        both.forEach(partition -> KAFKA.sendNumbers(partition, 0, 10));
        Reader first = reader(protocol).subscribe(topic);
        pollUntil(() -> first.records.size() == 20);
        first.consumer.commitSync();
        first.consumer.pause(both);
        first.consumer.resume(both);
        first.records.clear();

        Reader second = reader(protocol).subscribe(topic);
        pollUntil(() -> first.owns() == 1 && second.owns() == 1);
        TopicPartition moved = second.consumer.assignment().iterator().next();
        KAFKA.sendNumbers(moved, 10, 200);
        expectNumbers(second, 10, 200);
        second.consumer.commitSync();
        second.close();
        KAFKA.sendNumbers(moved, 200, 210);

        expectNumbers(first, 200, 210);
    }

    @ParameterizedTest
    @ValueSource(strings = {COOPERATIVE, BY_EPOCH})
    @Tag("long")
    void commitsThatRaceRebalancesNeverCostTheAssignment(String protocol) {
        String topic = KAFKA.createTopic(4);
        Reader stayer = reader(protocol).subscribe(topic);
        BooleanSupplier committing = () -> {
            Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
            stayer.consumer.assignment().forEach(partition -> offsets.put(partition, new OffsetAndMetadata(0)));
            stayer.consumer.commitAsync(offsets, (committed, error) -> {});
            return true;
        };

        for (int round = 0; round < 25; round++) {
            pollUntil(() -> committing.getAsBoolean() && stayer.owns() == 4);
            try (Reader visitor = reader(protocol).subscribe(topic)) {
                pollUntil(() -> committing.getAsBoolean() && visitor.owns() == 2);
            }
        }

        assertThat(stayer.lost).isEmpty();
        assertThat(stayer.errors).isEmpty();
        assertThat(stayer.revoked).hasSize(25 * 2);
        assertThat(count(OFFSET_COMMIT)).isGreaterThan(50);
    }

    @ParameterizedTest
    @ValueSource(strings = {EAGER, BY_EPOCH})
    void aStaticMemberRestartsWithoutDisturbingTheOthers(String protocol) {
        String topic = KAFKA.createTopic(2);
        Reader other = reader(protocol, "group.instance.id=other").subscribe(topic);
        Reader before = reader(protocol, "group.instance.id=restarts").subscribe(topic);
        pollUntil(() -> other.owns() == 1 && before.owns() == 1);
        Set<TopicPartition> owned = before.consumer.assignment();
        other.assigned.clear();
        other.revoked.clear();

        before.close();
        Reader after = reader(protocol, "group.instance.id=restarts").subscribe(topic);

        pollUntil(() -> after.owns() == 1);
        pollThrough(4, protocol.equals(BY_EPOCH) ? CONSUMER_GROUP_HEARTBEAT : HEARTBEAT);
        assertThat(after.consumer.assignment()).isEqualTo(owned);
        assertThat(other.assigned).isEmpty();
        assertThat(other.revoked).isEmpty();
    }

    @Test
    void aFencedStaticMemberDoesNotFenceItsTwinInTurn() {
        Reader old = reader("group.instance.id=twin").subscribe(HUNDRED.topic());
        expectNumbers(old, 0, 100);

        Reader twin = reader("group.instance.id=twin").subscribe(HUNDRED.topic());

        assertThat(firstError(old)).isInstanceOf(FencedInstanceIdException.class);
        pollThrough(5, HEARTBEAT);
        expectNumbers(twin, 0, 100);
    }

    @ParameterizedTest
    @ValueSource(strings = {COOPERATIVE, BY_EPOCH})
    void aMemberThatStopsPollingLeavesAndLearnsOfItsLoss(String protocol) {
        Reader reader = reader(protocol, "max.poll.interval.ms=1500").subscribe(HUNDRED.topic());
        pollUntil(() -> reader.owns() == 1);

        await().atMost(PATIENCE)
                .until(() -> KAFKA.admin()
                        .describeConsumerGroups(List.of(group))
                        .all()
                        .get()
                        .get(group)
                        .members()
                        .isEmpty());

        assertThatThrownBy(() -> reader.consumer.commitSync(Map.of(HUNDRED, new OffsetAndMetadata(1))))
                .isInstanceOf(CommitFailedException.class);
        pollUntil(() -> reader.assigned.size() >= 2);
        assertThat(reader.lost).contains(HUNDRED);
    }
}
