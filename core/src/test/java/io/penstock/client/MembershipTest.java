package io.penstock.client;

import static io.penstock.client.Client.PATIENCE;
import static io.penstock.client.Client.numbers;
import static io.penstock.client.Client.partitionOf;
import static io.penstock.client.Client.pollUntil;
import static io.penstock.client.Client.pollValues;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.penstock.testkit.KafkaClients;
import io.penstock.testkit.KafkaCluster;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.CloseOptions.GroupMembershipOperation;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.SubscriptionPattern;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.FencedInstanceIdException;
import org.apache.kafka.common.errors.UnreleasedInstanceIdException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

@ParameterizedClass
@ValueSource(strings = {"classic", "consumer"})
class MembershipTest {

    private final KafkaCluster kafka = KafkaCluster.shared();
    private final String group = KafkaClients.uniqueName("group");
    private final String protocol;

    MembershipTest(String protocol) {
        this.protocol = protocol;
    }

    @Test
    void aMemberThatStopsPollingLosesItsPartitionsAndCannotCommit() {
        TopicPartition partition = partitionOf(5);
        try (Member member = member(
                        "max.poll.interval.ms", 1_500, "enable.auto.commit", true, "auto.commit.interval.ms", 600_000)
                .subscribe(partition.topic())) {
            member.pollUntil(() -> member.records.size() == 5);
            ConsumerGroupMetadata asMember = member.consumer.groupMetadata();
            await().atMost(PATIENCE).until(() -> members().isEmpty());

            assertThatThrownBy(member.consumer::commitSync).isInstanceOf(CommitFailedException.class);
            assertThat(member.consumer.position(partition)).isEqualTo(5);
            assertThat(member.consumer.groupMetadata())
                    .as("what fences a zombie's transaction")
                    .isEqualTo(asMember);

            member.pollUntil(() -> member.records.size() == 10);
            assertThat(member.callbacks).startsWith("assigned 1", "lost 1", "assigned 1");
            assertThat(member.values().subList(5, 10)).isEqualTo(numbers(0, 5));
        }
    }

    @Test
    void onePollMayLastLongerThanMaxPollInterval() {
        TopicPartition partition = partitionOf(1);
        try (Member member = member("max.poll.interval.ms", 3_000).subscribe(partition.topic())) {
            member.pollUntil(() -> member.records.size() == 1);
            assertThat(member.consumer.poll(Duration.ofMillis(3_500))).isEmpty();
            assertThat(member.callbacks).containsExactly("assigned 1");
        }
    }

    @Test
    void aStaticMemberRestartsWithoutDisturbingTheOthers() {
        String topic = kafka.createTopic(2);
        try (Member other = new Member(Client.KAFKA, settings("group.instance.id", "other")).subscribe(topic)) {
            Set<TopicPartition> owned;
            try (Member before = member("group.instance.id", "restarting").subscribe(topic)) {
                pollBoth(before, other);
                owned = Set.copyOf(before.owned);
            }
            assertThat(members()).hasSize(2);
            List<String> callbacks = List.copyOf(other.callbacks);
            try (Member after = member("group.instance.id", "restarting").subscribe(topic)) {
                pollBoth(after, other);
                assertThat(after.owned).isEqualTo(owned);
                assertThat(other.callbacks).isEqualTo(callbacks);
                assertThat(after.consumer.groupMetadata().groupInstanceId()).hasValue("restarting");

                after.consumer.close(CloseOptions.groupMembershipOperation(GroupMembershipOperation.LEAVE_GROUP));
                other.pollUntil(() -> other.owned.size() == 2);
            }
        }
    }

    @Test
    void twoMembersWithOneInstanceIdNeverBothConsume() {
        TopicPartition partition = partitionOf(0);
        try (Member first = member("group.instance.id", "twin").subscribe(partition.topic());
                Member second = member("group.instance.id", "twin").subscribe(partition.topic())) {
            first.pollUntil(() -> !first.owned.isEmpty());
            if (protocol.equals("classic")) {
                second.pollUntil(() -> !second.owned.isEmpty());
                assertThat(Client.pollFailure(first.consumer)).isInstanceOf(FencedInstanceIdException.class);
                assertThatThrownBy(first.consumer::commitSync).isInstanceOf(FencedInstanceIdException.class);
            } else {
                assertThat(Client.pollFailure(second.consumer)).isInstanceOf(UnreleasedInstanceIdException.class);
            }
        }
    }

    @Test
    void aPatternTakesUpTopicsThatAppearLater() {
        String prefix = KafkaClients.uniqueName("pattern");
        kafka.send(kafka.createTopic(new NewTopic(prefix + "-a", 1, (short) 1)), null, "a");
        kafka.send(kafka.createTopic(new NewTopic(prefix + "-no", 1, (short) 1)), null, "no");
        try (Member member = member("metadata.max.age.ms", 200)) {
            member.consumer.subscribe(Pattern.compile(prefix + "-."), member);
            member.pollUntil(() -> member.records.size() == 1);
            kafka.send(kafka.createTopic(new NewTopic(prefix + "-b", 1, (short) 1)), null, "b");
            member.pollUntil(() -> member.records.size() == 2);
            assertThat(member.values()).containsExactly("a", "b");
            assertThat(member.consumer.subscription()).containsExactlyInAnyOrder(prefix + "-a", prefix + "-b");
        }
    }

    @Test
    void onlyTheNewProtocolLetsTheBrokerMatch() {
        TopicPartition partition = partitionOf(3);
        try (var consumer = Client.PENSTOCK.open(settings())) {
            SubscriptionPattern pattern = new SubscriptionPattern(partition.topic() + "x*");
            if (protocol.equals("classic")) {
                assertThatThrownBy(() -> consumer.subscribe(pattern)).isInstanceOf(UnsupportedOperationException.class);
            } else {
                consumer.subscribe(pattern);
                assertThat(pollValues(consumer, 3)).isEqualTo(numbers(0, 3));
            }
        }
    }

    @Test
    void aTopicThatLeavesTheSubscriptionDeliversNoMore() {
        TopicPartition old = partitionOf(10);
        TopicPartition next = partitionOf(0);
        kafka.sendNumbers(next, 100, 102);
        try (Member member = member("max.poll.records", 1).subscribe(old.topic())) {
            member.pollUntil(() -> member.records.size() == 2);
            member.subscribe(next.topic()).pollUntil(() -> member.records.size() == 4);
            assertThat(member.values()).containsExactly("0", "1", "100", "101");
            assertThat(kafka.committed(group, old)).isEqualTo(2);

            member.consumer.unsubscribe();
            assertThat(kafka.committed(group, next)).isEqualTo(2);
            assertThat(member.consumer.assignment()).isEmpty();
            await().atMost(PATIENCE).until(() -> members().isEmpty());
        }
    }

    @Test
    void autoCommitStoresWhatWasReturnedAtARebalanceAndAtClose() {
        TopicPartition first = partitionOf(10);
        TopicPartition second = partitionOf(10);
        try (var consumer = Client.PENSTOCK.open(
                settings("enable.auto.commit", true, "auto.commit.interval.ms", 600_000, "max.poll.records", 1))) {
            consumer.subscribe(List.of(first.topic()));
            pollValues(consumer, 3);
            consumer.subscribe(List.of(second.topic()));
            pollValues(consumer, 4);
            assertThat(kafka.committed(group, first)).isEqualTo(3);
            consumer.wakeup();
        }
        assertThat(kafka.committed(group, second)).isEqualTo(4);
        assertThat(members()).isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void autoCommitAlsoStoresAtARebalanceThatOnlyAddsPartitions(Client client) {
        TopicPartition first = partitionOf(10);
        Map<String, Object> settings = settings("enable.auto.commit", true, "auto.commit.interval.ms", 600_000);
        if (protocol.equals("classic")) {
            settings.put("partition.assignment.strategy", CooperativeStickyAssignor.class.getName());
        }
        try (var consumer = client.open(settings)) {
            consumer.subscribe(List.of(first.topic()));
            pollValues(consumer, 10);

            consumer.subscribe(List.of(first.topic(), kafka.createTopic(1)));
            pollUntil(consumer, records -> consumer.assignment().size() == 2);

            assertThat(consumer.committed(Set.of(first)).get(first).offset()).isEqualTo(10);
        }
    }

    @Test
    void autoCommitRunsDuringPollsAndStaysOnePollBehind() {
        TopicPartition partition = partitionOf(10);
        try (var consumer = Client.PENSTOCK.open(
                settings("enable.auto.commit", true, "auto.commit.interval.ms", 0, "max.poll.records", 1))) {
            consumer.subscribe(List.of(partition.topic()));
            for (int returned = 1; returned <= 10; returned++) {
                pollValues(consumer, 1);
                consumer.commitSync(Map.of());
                assertThat(kafka.committed(group, partition)).isLessThan(returned);
            }
            pollUntil(consumer, records -> kafka.committed(group, partition) == 10);
        }
    }

    @Test
    void asynchronousCommitsCallBackInOrderOnTheCallersThreadAtTheLatestInClose() {
        TopicPartition partition = partitionOf(5);
        Thread caller = Thread.currentThread();
        List<String> calls = new ArrayList<>();
        try (var consumer = Client.PENSTOCK.open(settings("max.poll.records", 1))) {
            consumer.subscribe(List.of(partition.topic()));
            for (int i = 0; i < 3; i++) {
                pollValues(consumer, 1);
                consumer.commitAsync((offsets, error) -> calls.add(
                        offsets.get(partition).offset() + " " + error + " " + (Thread.currentThread() == caller)));
            }
        }
        assertThat(calls).containsExactly("1 null true", "2 null true", "3 null true");
        assertThat(kafka.committed(group, partition)).isEqualTo(3);
    }

    @Test
    void aListenerMaySeekAndItsFailureLeavesThePollButNotTheGroup() {
        TopicPartition partition = partitionOf(10);
        try (var consumer = Client.PENSTOCK.open(settings())) {
            consumer.subscribe(List.of(partition.topic()), new ConsumerRebalanceListener() {
                @Override
                public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
                    for (TopicPartition added : partitions) {
                        consumer.seek(added, consumer.position(added) + 7);
                        throw new IllegalStateException("from the listener");
                    }
                }

                @Override
                public void onPartitionsRevoked(Collection<TopicPartition> partitions) {}
            });
            assertThat(Client.pollFailure(consumer))
                    .isInstanceOf(KafkaException.class)
                    .hasRootCauseMessage("from the listener");
            assertThat(pollValues(consumer, 3)).isEqualTo(numbers(7, 10));
        }
    }

    @Test
    void startsFromAnOffsetThatTheAssignedCallbackCommits() {
        TopicPartition partition = partitionOf(10);
        try (var consumer = Client.PENSTOCK.open(settings())) {
            consumer.subscribe(List.of(partition.topic()), new ConsumerRebalanceListener() {
                @Override
                public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
                    if (partitions.contains(partition)) {
                        consumer.commitSync(Map.of(partition, new OffsetAndMetadata(7)));
                    }
                }

                @Override
                public void onPartitionsRevoked(Collection<TopicPartition> partitions) {}
            });
            assertThat(pollValues(consumer, 3)).isEqualTo(numbers(7, 10));
        }
    }

    @Test
    void aManualAssignmentCannotCommitIntoALiveGroup() {
        TopicPartition partition = partitionOf(1);
        try (Member member = member().subscribe(partition.topic());
                var outsider = Client.PENSTOCK.open(settings())) {
            member.pollUntil(() -> member.records.size() == 1);
            outsider.assign(List.of(partition));
            assertThat(pollValues(outsider, 1)).containsExactly("0");
            assertThatThrownBy(outsider::commitSync).isInstanceOf(CommitFailedException.class);
        }
    }

    private static void pollBoth(Member one, Member other) {
        Client.repeatUntil(() -> one.owned.size() == 1 && other.owned.size() == 1, () -> {
            one.poll();
            other.poll();
        });
    }

    private Collection<MemberDescription> members() {
        return kafka.describeGroup(group).members();
    }

    private Member member(Object... more) {
        return new Member(Client.PENSTOCK, settings(more));
    }

    private Map<String, Object> settings(Object... more) {
        Map<String, Object> settings = Member.settings(protocol, more);
        settings.put("group.id", group);
        return settings;
    }
}
