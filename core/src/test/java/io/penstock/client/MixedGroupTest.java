package io.penstock.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.testkit.KafkaCluster;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.RangeAssignor;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.Configurable;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Groups of both consumers hand partitions back and forth, under traffic, with no record missed or repeated. */
class MixedGroupTest {

    private static final int PARTITIONS = 4;

    /** The client id of whoever last ran an assignor. */
    private static final AtomicReference<Object> LEADER = new AtomicReference<>();

    private final KafkaCluster kafka = KafkaCluster.shared();
    private final String topic = kafka.createTopic(PARTITIONS);
    private final List<ConsumerRecord<String, String>> received = new ArrayList<>();
    private final List<Member> members = new ArrayList<>();
    private int sent;

    @AfterEach
    void close() {
        members.forEach(member -> member.consumer.close(CloseOptions.timeout(Duration.ZERO)));
    }

    @ParameterizedTest
    @CsvSource({
        "eager,PENSTOCK,KAFKA",
        "eager,KAFKA,PENSTOCK",
        "cooperative,PENSTOCK,KAFKA",
        "cooperative,KAFKA,PENSTOCK",
        "consumer,PENSTOCK,KAFKA",
        "consumer,KAFKA,PENSTOCK"
    })
    void eachTakesATurnAsTheOldestMember(String style, Client older, Client newer) {
        Map<String, Object> settings =
                Member.settings(style.equals("consumer") ? "consumer" : "classic", "max.poll.records", 3);
        if (!style.equals("consumer")) {
            settings.put(
                    "partition.assignment.strategy",
                    (style.equals("eager") ? Eager.class : Cooperative.class).getName());
        }
        Member first = join(older, settings, "first");
        Member second = join(newer, settings, "second");
        assertThat(first.callbacks)
                .isEqualTo(
                        style.equals("eager")
                                ? List.of("assigned 4", "revoked 4", "assigned 2")
                                : List.of("assigned 4", "revoked 2"));
        assertThat(second.callbacks).containsExactly("assigned 2");
        assertLeader(style, "first");

        first.close();
        members.remove(first);
        settle();
        Member third = join(older, settings, "third");
        assertLeader(style, "second");

        Client.repeatUntil(() -> received.size() >= sent, () -> members.forEach(Member::poll));
        assertThat(received.stream()
                        .collect(Collectors.groupingBy(
                                ConsumerRecord::partition,
                                Collectors.mapping(ConsumerRecord::value, Collectors.toList()))))
                .hasSize(PARTITIONS)
                .allSatisfy((partition, values) -> assertThat(values).isEqualTo(Client.numbers(0, sent / PARTITIONS)));
        assertThat(Stream.of(first, second, third).flatMap(member -> member.callbacks.stream()))
                .noneMatch(call -> call.startsWith("lost"));
    }

    private static void assertLeader(String style, String clientId) {
        // Under KIP-848 the broker assigns.
        if (!style.equals("consumer")) {
            assertThat(LEADER).hasValue(clientId);
        }
    }

    private Member join(Client client, Map<String, Object> settings, String clientId) {
        settings.put("client.id", clientId);
        Member member = new Member(client, settings, received).subscribe(topic);
        members.add(member);
        settle();
        return member;
    }

    private void settle() {
        Client.repeatUntil(
                () -> members.stream().allMatch(member -> member.owned.size() == PARTITIONS / members.size()),
                this::round);
        int before = received.size();
        Client.repeatUntil(() -> received.size() > before + 10, this::round);
    }

    /** Keeps a backlog, so that hand-overs find records that are fetched but not returned. */
    private void round() {
        if (sent - received.size() < 40) {
            for (int partition = 0; partition < PARTITIONS; partition++) {
                kafka.sendNumbers(new TopicPartition(topic, partition), sent / PARTITIONS, sent / PARTITIONS + 10);
            }
            sent += 10 * PARTITIONS;
        }
        for (Member member : members) {
            member.poll();
            assertThat(members.stream().flatMap(each -> each.owned.stream())).doesNotHaveDuplicates();
        }
    }

    public static final class Eager extends RangeAssignor implements Configurable {

        private Object clientId;

        @Override
        public void configure(Map<String, ?> settings) {
            clientId = settings.get("client.id");
        }

        @Override
        public GroupAssignment assign(Cluster cluster, GroupSubscription subscriptions) {
            LEADER.set(clientId);
            return super.assign(cluster, subscriptions);
        }
    }

    public static final class Cooperative extends CooperativeStickyAssignor implements Configurable {

        private Object clientId;

        @Override
        public void configure(Map<String, ?> settings) {
            clientId = settings.get("client.id");
        }

        @Override
        public GroupAssignment assign(Cluster cluster, GroupSubscription subscriptions) {
            LEADER.set(clientId);
            return super.assign(cluster, subscriptions);
        }
    }
}
