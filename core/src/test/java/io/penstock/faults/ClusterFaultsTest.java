package io.penstock.faults;

import static org.apache.kafka.common.protocol.ApiKeys.FETCH;
import static org.apache.kafka.common.protocol.ApiKeys.LIST_OFFSETS;
import static org.apache.kafka.common.protocol.ApiKeys.METADATA;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.penstock.testkit.Broker;
import io.penstock.testkit.Fault;
import io.penstock.testkit.KafkaClients;
import io.penstock.testkit.KafkaCluster;
import io.penstock.testkit.KafkaProxy;
import io.penstock.testkit.ProxiedRequest;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.LogTruncationException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.message.MetadataResponseData;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Three brokers, one to a rack, and a controller, each in its own process. */
@Tag("long")
class ClusterFaultsTest extends ReadersFixture {
    @AutoClose
    private static KafkaCluster kafka;

    @AutoClose
    private final KafkaProxy proxy = kafka.proxy();

    @BeforeAll
    static void startCluster() {
        kafka = KafkaCluster.builder()
                .brokers(3)
                .configPerBroker("broker.rack", id -> "rack-" + id)
                .config("replica.selector.class", "org.apache.kafka.common.replica.RackAwareReplicaSelector")
                .config("unclean.leader.election.interval.ms", "500")
                .start();
    }

    @BeforeEach
    void mendCluster() {
        kafka.startAll();
        await().atMost(PATIENCE)
                .ignoreExceptions()
                .until(() -> kafka.admin().describeCluster().nodes().get().size() == 3);
    }

    @Test
    void goesOnAfterTheLeaderIsKilled() {
        TopicPartition partition = partitionOn(List.of(1, 2, 3));
        Reader reader = directReader().assign(partition);
        write(partition, 0, 100);
        expectNumbers(reader, 0, 100);

        kafka.broker(1).kill();
        write(partition, 100, 200);

        expectNumbers(reader, 100, 200);
    }

    @Test
    void membersOfBothProtocolsKeepTheirPartitionsAfterTheCoordinatorIsKilled() throws Exception {
        TopicPartition partition = partitionOn(List.of(1, 2, 3));
        List<Reader> members = memberOfEachProtocol(partition);
        writeReadAndCommit(members, partition, 0, 100);
        awaitFullReplication(new TopicPartition("__consumer_offsets", 0));

        coordinator().kill();

        writeReadAndCommit(members, partition, 100, 200);
        assertThat(members).allSatisfy(member -> assertThat(member.assigned).containsExactly(partition));
    }

    @Test
    void commitsReachTheSuccessorOfAFrozenCoordinatorThoughNoRequestTimesOut() {
        TopicPartition partition = partitionOn(List.of(1, 2, 3));
        Reader member = directReader("request.timeout.ms=600000", "session.timeout.ms=600000")
                .subscribe(partition.topic());
        writeReadAndCommit(List.of(member), partition, 0, 100);
        awaitFullReplication(new TopicPartition("__consumer_offsets", 0));
        Broker frozen = coordinator();

        frozen.jvm().freeze();
        try {
            member.consumer.commitSync(Map.of(partition, new OffsetAndMetadata(7)), PATIENCE);

            assertThat(member.consumer
                            .committed(Set.of(partition))
                            .get(partition)
                            .offset())
                    .isEqualTo(7);
        } finally {
            frozen.jvm().thaw();
        }
    }

    @Test
    void goesOnAfterEveryProcessIsKilledAndRestarted() {
        TopicPartition partition = partitionOn(List.of(1, 2, 3));
        List<Reader> members = memberOfEachProtocol(partition);
        writeReadAndCommit(members, partition, 0, 100);

        kafka.killAll();
        kafka.startAll();

        writeReadAndCommit(members, partition, 100, 200);
    }

    @Test
    void findsTheTruncationAfterAnUncleanElectionThoughEpochsWereUnknownMeanwhile() {
        TopicPartition partition = partitionOn(List.of(1, 2));
        Fault leaderless = proxy.on(METADATA)
                .rewriteIf(
                        MetadataResponseData.class,
                        response -> partitions(response).anyMatch(each -> each.leaderId() < 0),
                        response -> partitions(response).forEach(each -> each.setLeaderEpoch(-1)));
        Reader reader = proxiedReader("auto.offset.reset=latest").assign(partition);
        Reader strict = proxiedReader("auto.offset.reset=none").assign(partition);
        List.of(reader, strict).forEach(each -> each.consumer.seek(partition, 0));
        write(partition, 0, 10);
        kafka.broker(2).stop();
        write(partition, 10, 110);
        expectNumbers(reader, 0, 110);
        expectNumbers(strict, 0, 110);

        kafka.broker(1).stop();
        pollUntil(() -> leaderless.hits() > 20);
        // The new log must grow past the old position unseen, or a plain range check would find the truncation.
        proxy.setReachable(false);
        kafka.broker(2).start();
        write(partition, 1000, 1200);
        proxy.setReachable(true);

        expectNumbers(reader, 1000, 1200);
        assertThat(firstError(strict))
                .isInstanceOfSatisfying(
                        LogTruncationException.class,
                        error -> assertThat(
                                        error.divergentOffsets().get(partition).offset())
                                .isEqualTo(10));
    }

    @Test
    void ignoresMetadataWithAnOlderEpochThanItHasSeen() throws Exception {
        TopicPartition partition = partitionOn(List.of(1, 2));
        Reader reader = proxiedReader("metadata.max.age.ms=100").assign(partition);
        write(partition, 0, 10);
        expectNumbers(reader, 0, 10);
        kafka.admin()
                .alterPartitionReassignments(Map.of(partition, Optional.of(new NewPartitionReassignment(List.of(2)))))
                .all()
                .get();
        pollUntil(() -> lastFetchWentTo(2));

        Fault stale = proxy.on(METADATA)
                .rewrite(
                        MetadataResponseData.class,
                        response -> partitions(response)
                                .forEach(each -> each.setLeaderId(1).setLeaderEpoch(0)));
        pollUntil(() -> stale.hits() >= 3);
        write(partition, 10, 20);

        expectNumbers(reader, 10, 20);
    }

    @Test
    void returnsToItsRacksFollowerAfterThatHasRestarted() {
        TopicPartition partition = partitionOn(List.of(1, 2, 3));
        Reader reader = proxiedReader("client.rack=rack-2").assign(partition);
        int next = readUntilServedBy(2, reader, partition, 0);

        kafka.broker(2).stop();
        next = readUntilServedBy(1, reader, partition, next);
        kafka.broker(2).start();
        next = readUntilServedBy(2, reader, partition, next);

        write(partition, next, next + 10);
        expectNumbers(reader, next, next + 10);
    }

    @Test
    void asksTheLeaderForAResetWhileReadingFromAFollower() throws Exception {
        TopicPartition partition = partitionOn(List.of(1, 2, 3));
        Reader reader = proxiedReader("client.rack=rack-2").assign(partition);
        int next = readUntilServedBy(2, reader, partition, 0);

        try (Fault held = proxy.on(FETCH).hold()) {
            pollUntil(() -> held.hits() > 0);
            write(partition, next, next + 100);
            kafka.admin()
                    .deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(next + 50)))
                    .all()
                    .get();
        }

        expectNumbers(reader, next + 50, next + 100);
        assertThat(proxy.requests(LIST_OFFSETS))
                .hasSizeGreaterThan(1)
                .allMatch(request -> request.broker().equals(kafka.broker(1).address()));
    }

    private Reader directReader(String... settings) {
        return reader(Map.of("bootstrap.servers", kafka.bootstrapServers()), settings);
    }

    private Reader proxiedReader(String... settings) {
        return reader(Map.of("bootstrap.servers", proxy.bootstrapServers()), settings);
    }

    /** All groups share the one partition of the offsets topic, and so its leader. */
    private static Broker coordinator() {
        return kafka.broker(
                describe(new TopicPartition("__consumer_offsets", 0)).leader().id());
    }

    private List<Reader> memberOfEachProtocol(TopicPartition partition) {
        return Stream.of("classic", "consumer")
                .map(protocol -> directReader("group.protocol=" + protocol, "group.id=" + group + "-" + protocol)
                        .subscribe(partition.topic()))
                .toList();
    }

    private void writeReadAndCommit(List<Reader> members, TopicPartition partition, int from, int to) {
        write(partition, from, to);
        for (Reader member : members) {
            expectNumbers(member, from, to);
            member.consumer.commitSync();
            assertThat(kafka.committed(member.consumer.groupMetadata().groupId(), partition))
                    .isEqualTo(to);
        }
    }

    /** Keeps records flowing until fetches go to that broker, and returns the next number. */
    private int readUntilServedBy(int broker, Reader reader, TopicPartition partition, int from) {
        AtomicInteger next = new AtomicInteger(from);
        pollUntil(() -> {
            int number = next.getAndIncrement();
            kafka.sendNumbers(partition, number, number + 1);
            expectNumbers(reader, number, number + 1);
            return lastFetchWentTo(broker);
        });
        return next.get();
    }

    private boolean lastFetchWentTo(int broker) {
        List<ProxiedRequest> fetches = proxy.requests(FETCH);
        return fetches.get(fetches.size() - 1)
                .broker()
                .equals(kafka.broker(broker).address());
    }

    /** With a new producer, which has no sequence numbers or leaders from before a fault. */
    private static void write(TopicPartition partition, int from, int to) {
        try (KafkaClients fresh = new KafkaClients(kafka.bootstrapServers())) {
            fresh.sendNumbers(partition, from, to);
        }
    }

    /** The first replica leads. */
    private static TopicPartition partitionOn(List<Integer> replicas) {
        NewTopic topic = new NewTopic(KafkaCluster.uniqueName("replicated"), Map.of(0, replicas))
                .configs(Map.of("unclean.leader.election.enable", "true"));
        TopicPartition partition = new TopicPartition(kafka.createTopic(topic), 0);
        awaitFullReplication(partition);
        return partition;
    }

    private static void awaitFullReplication(TopicPartition partition) {
        await().atMost(PATIENCE).ignoreExceptions().until(() -> {
            TopicPartitionInfo info = describe(partition);
            return info.isr().size() == info.replicas().size();
        });
    }

    private static TopicPartitionInfo describe(TopicPartition partition) {
        return kafka.describe(partition.topic()).partitions().get(partition.partition());
    }

    private static Stream<MetadataResponseData.MetadataResponsePartition> partitions(MetadataResponseData response) {
        return response.topics().stream().flatMap(topic -> topic.partitions().stream());
    }
}
