package io.penstock.internal.dispatch;

import static org.apache.kafka.common.protocol.ApiKeys.CONSUMER_GROUP_DESCRIBE;
import static org.apache.kafka.common.protocol.ApiKeys.CONSUMER_GROUP_HEARTBEAT;
import static org.apache.kafka.common.protocol.ApiKeys.DESCRIBE_CONFIGS;
import static org.apache.kafka.common.protocol.ApiKeys.DESCRIBE_GROUPS;
import static org.apache.kafka.common.protocol.ApiKeys.HEARTBEAT;
import static org.apache.kafka.common.protocol.ApiKeys.JOIN_GROUP;
import static org.apache.kafka.common.protocol.ApiKeys.SYNC_GROUP;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.internal.subscription.Subscription;
import io.penstock.internal.support.Standstill;
import io.penstock.testkit.Fault;
import io.penstock.testkit.KafkaProxy;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.consumer.RangeAssignor;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.apache.kafka.common.message.DescribeConfigsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Listeners in a group with a slow member, a silent coordinator, or partitions that nobody gets. */
class GroupTroubleTest extends ListenerFixture {

    @AutoClose
    private final KafkaProxy proxy = kafka.proxy();

    /** Leaves the second partition out, while the switch is on. */
    public static final class ForgetfulAssignor extends RangeAssignor {

        static final AtomicBoolean FORGETS = new AtomicBoolean();

        @Override
        public GroupAssignment assign(Cluster cluster, GroupSubscription members) {
            GroupAssignment all = super.assign(cluster, members);
            all.groupAssignment()
                    .values()
                    .forEach(each ->
                            each.partitions().removeIf(partition -> FORGETS.get() && partition.partition() == 1));
            return all;
        }
    }

    @ParameterizedTest
    @CsvSource({"OWN_THREAD, PT1H", "POOL_BY_KEY, PT1H", "POOL_BY_KEY, PT0.02S"})
    void aListenerCommitsAndLeavesWhileASlowMemberHoldsUpTheRebalance(Mode mode, Duration commitInterval) {
        createTopic(2);
        ListenerRuntime slow = start(member(mode, "slow"), recording());
        ListenerRuntime stopping = start(member(mode, "stopping").commitInterval(commitInterval), recording());
        awaitOwning(1, slow, stopping);
        int partition = stopping.status().partitions().get(0).partition().partition();
        Fault slowJoin = proxy.on(JOIN_GROUP)
                .when(join -> join.clientId().startsWith("slow"))
                .hold();
        int joins = requests(JOIN_GROUP, "stopping");
        ListenerRuntime newcomer = start(member(mode, "newcomer"), recording());
        eventually().until(() -> requests(JOIN_GROUP, "stopping") > joins);

        send(partition, 0, 500);
        awaitHandled(500);
        if (commitInterval.toSeconds() == 0) {
            awaitCommitted(partition, 500);
        }
        stopping.stop().join();

        assertThat(committed(partition)).isEqualTo(500);
        assertThat(kafka.describeGroup(group).groupState()).isEqualTo(GroupState.PREPARING_REBALANCE);
        assertThat(kafka.describeGroup(group).members())
                .extracting(MemberDescription::clientId)
                .noneMatch(id -> id.startsWith("stopping"));
        slowJoin.close();
        awaitOwning(1, slow, newcomer);
        send(partition, 500, 501);
        awaitCommitted(partition, 501);
        assertOnceAndInKeyOrder(501);
    }

    @Test
    void aListenerCommitsAndLeavesWhileASlowLeaderHasNotAssignedYet() {
        createTopic(2);
        ListenerRuntime leader = start(member(Mode.OWN_THREAD, "leader"), recording());
        awaitOwning(2, leader);
        ListenerRuntime stopping = start(member(Mode.OWN_THREAD, "stopping"), recording());
        awaitOwning(1, leader, stopping);
        int partition = stopping.status().partitions().get(0).partition().partition();
        Fault slowAssignment = proxy.on(SYNC_GROUP)
                .when(sync -> sync.clientId().startsWith("leader"))
                .hold();
        start(member(Mode.OWN_THREAD, "newcomer"), recording());
        eventually().until(() -> slowAssignment.hits() > 0);
        send(partition, 0, 500);
        awaitHandled(500);

        stopping.stop().join();

        assertThat(committed(partition)).isEqualTo(500);
        assertThat(kafka.describeGroup(group).members()).hasSize(2);
    }

    @Test
    void aCutOffListenerStopsAfterTheSessionTimeoutThatTheBrokerHasForItsGroup() throws Exception {
        createTopic(1);
        ConfigResource resource = new ConfigResource(ConfigResource.Type.GROUP, group);
        ConfigEntry timeout = new ConfigEntry("consumer.session.timeout.ms", "3000");
        kafka.admin()
                .incrementalAlterConfigs(
                        Map.of(resource, List.of(new AlterConfigOp(timeout, AlterConfigOp.OpType.SET))))
                .all()
                .get();
        eventually()
                .until(() -> kafka.admin()
                        .describeConfigs(List.of(resource))
                        .all()
                        .get()
                        .get(resource)
                        .get(timeout.name())
                        .value()
                        .equals("3000"));
        ListenerRuntime listener = start(member(Mode.OWN_THREAD, "cut", "group.protocol=consumer"), recording());
        awaitOwning(1, listener);
        awaitMore(2, CONSUMER_GROUP_HEARTBEAT);

        proxy.on(CONSUMER_GROUP_HEARTBEAT).cutRequest();

        // This is less than the 45 s which are assumed when the broker does not say.
        eventually()
                .atMost(Duration.ofSeconds(40))
                .until(() -> listener.status().partitions().isEmpty());
        assertThat(proxy.requests(DESCRIBE_CONFIGS)).hasSize(1);
    }

    @Test
    void aStaticListenerThatTheGroupHasKeptResumesWithoutJoiningAgain() {
        createTopic(1);
        proxy.on(DESCRIBE_CONFIGS)
                .rewrite(
                        DescribeConfigsResponseData.class,
                        response -> response.results().get(0).configs().get(0).setValue("1000"));
        ListenerRuntime listener =
                start(member(Mode.OWN_THREAD, "cut", "group.protocol=consumer", "group.instance.id=only"), recording());
        awaitOwning(1, listener);

        try (Fault outage = proxy.on(CONSUMER_GROUP_HEARTBEAT).cutRequest()) {
            eventually()
                    .until(() ->
                            outage.hits() > 0 && listener.status().partitions().isEmpty());
        }

        send(0, 0, 10);
        awaitCommitted(0, 10);
        assertThat(proxy.requests(CONSUMER_GROUP_HEARTBEAT).stream()
                        .mapToInt(request -> request.body(ConsumerGroupHeartbeatRequestData.class)
                                .memberEpoch())
                        .dropWhile(epoch -> epoch == 0))
                .allMatch(epoch -> epoch > 0);
    }

    @Test
    void aPartitionThatTheAssignorLeavesOutIsAStallAfterOneRebalanceHasNotHelped() {
        createTopic(2);
        ForgetfulAssignor.FORGETS.set(true);
        String assignor = "partition.assignment.strategy=" + ForgetfulAssignor.class.getName();
        ListenerRuntime listener = start(member(Mode.OWN_THREAD, "first", assignor), recording());

        awaitStallOfSecondPartition(listener);
        awaitMore(2, DESCRIBE_GROUPS);
        assertThat(listener.status().members().get(0).engine().member().generationId())
                .isEqualTo(2);

        ForgetfulAssignor.FORGETS.set(false);
        start(member(Mode.OWN_THREAD, "second", assignor), recording());
        eventually().until(() -> !listener.status().stalled());
    }

    @Test
    void aPartitionThatTheBrokersAssignorLeavesOutIsAStall() {
        createTopic(2);
        Integer second = 1;
        Fault assigned = proxy.on(CONSUMER_GROUP_HEARTBEAT)
                .rewriteIf(
                        ConsumerGroupHeartbeatResponseData.class,
                        response -> response.assignment() != null,
                        response -> response.assignment()
                                .topicPartitions()
                                .forEach(each -> each.partitions().remove(second)));
        proxy.on(CONSUMER_GROUP_DESCRIBE)
                .rewrite(
                        ConsumerGroupDescribeResponseData.class,
                        response -> response.groups().get(0).members().stream()
                                .flatMap(member -> Stream.of(member.assignment(), member.targetAssignment()))
                                .forEach(assignment -> assignment
                                        .topicPartitions()
                                        .forEach(each -> each.partitions().remove(second))));
        ListenerRuntime listener = start(member(Mode.OWN_THREAD, "only", "group.protocol=consumer"), recording());

        awaitStallOfSecondPartition(listener);

        assigned.close();
        eventually().until(() -> !listener.status().stalled());
    }

    @ParameterizedTest
    @ValueSource(strings = {"classic", "consumer"})
    void aSlowHandOverAndAMemberWithAnotherTopicRaiseNoAlarmAndNoRebalance(String protocol) {
        createTopic(2);
        send(0, 0, 1);
        send(1, 0, 1);
        String byProtocol = "group.protocol=" + protocol;
        ListenerRuntime elsewhere = start(
                member(Mode.OWN_THREAD, "elsewhere", Subscription.topics(List.of(kafka.createTopic(1))), byProtocol),
                recording());
        ListenerRuntime busy = start(member(Mode.POOL_BY_KEY, "busy", byProtocol), each(seen -> gate.await()));
        eventually().until(() -> busy.status().busyWorkers() == 2);
        ListenerRuntime waiting = start(member(Mode.OWN_THREAD, "waiting", byProtocol), recording());
        ApiKeys describe = protocol.equals("classic") ? DESCRIBE_GROUPS : CONSUMER_GROUP_DESCRIBE;
        eventually().until(() -> requests(describe, "waiting") > 0);
        int joins = proxy.requests(JOIN_GROUP).size();
        long firstLook = System.nanoTime();

        // An engine lists a standstill once it has lasted two seconds.
        eventually().until(() -> requests(describe, "waiting") > 2 && System.nanoTime() - firstLook > 2_500_000_000L);

        assertThat(waiting.status().partitions()).isEmpty();
        assertThat(standstills(waiting)).isEmpty();
        assertThat(standstills(elsewhere)).isEmpty();
        assertThat(proxy.requests(JOIN_GROUP)).hasSize(joins);
        assertThat(requests(describe, "elsewhere"))
                .as("looks of a member that owns all it wants")
                .isZero();
    }

    @Test
    void aListenerThatMayNotDescribeItsGroupRaisesNoAlarmAndDoesNotKeepAsking() {
        createTopic(2);
        Fault refusal = proxy.on(DESCRIBE_GROUPS).refuse(Errors.GROUP_AUTHORIZATION_FAILED);
        ListenerRuntime first = start(member(Mode.OWN_THREAD, "first"), recording());
        ListenerRuntime second = start(member(Mode.OWN_THREAD, "second"), recording());
        eventually().until(() -> refusal.hits() == 2);

        awaitMore(100, HEARTBEAT);

        assertThat(refusal.hits()).isEqualTo(2);
        assertThat(List.of(first, second)).allSatisfy(listener -> {
            assertThat(standstills(listener)).isEmpty();
            assertThat(listener.status().problems()).isEmpty();
        });
    }

    @Test
    void aListenerThatItsGroupRefusesIsAStallUntilItIsLetIn() {
        createTopic(1);
        Fault refusal = proxy.on(JOIN_GROUP).refuse(Errors.GROUP_AUTHORIZATION_FAILED);
        ListenerRuntime listener = start(member(Mode.OWN_THREAD, "refused"), recording());

        eventually().until(() -> listener.status().stalled());
        assertThat(listener.status().standstills())
                .singleElement()
                .extracting(Standstill::describe)
                .asString()
                .contains(topic, "cannot join", "Not authorized");

        refusal.close();
        eventually().until(() -> !listener.status().stalled());
    }

    private void awaitStallOfSecondPartition(ListenerRuntime listener) {
        eventually().until(() -> listener.status().stalled());
        assertThat(listener.status().standstills()).singleElement().satisfies(stall -> {
            assertThat(stall.topicPartition()).isEqualTo(new TopicPartition(topic, 1));
            assertThat(stall.cause()).contains(group, "no member");
        });
    }

    private static List<Standstill> standstills(ListenerRuntime listener) {
        return listener.status().members().get(0).engine().standstills();
    }

    private static void awaitOwning(int partitions, ListenerRuntime... listeners) {
        eventually()
                .until(() -> Stream.of(listeners)
                        .map(ListenerRuntime::status)
                        .allMatch(status -> status.partitions().size() == partitions
                                && status.members().get(0).engine().settled()));
    }

    private void awaitMore(int requests, ApiKeys api) {
        int goal = proxy.requests(api).size() + requests;
        eventually().until(() -> proxy.requests(api).size() >= goal);
    }

    private int requests(ApiKeys api, String name) {
        return (int) proxy.requests(api).stream()
                .filter(request -> request.clientId().startsWith(name))
                .count();
    }

    private DispatchSettings.Builder member(Mode mode, String name, String... settings) {
        return member(mode, name, Subscription.topics(List.of(topic)), settings);
    }

    /** Each setting is {@code key=value}. */
    private DispatchSettings.Builder member(Mode mode, String name, Subscription subscription, String... settings) {
        Map<String, Object> properties = new HashMap<>(Map.of("client.id", name));
        Stream.of(settings).map(setting -> setting.split("=", 2)).forEach(pair -> properties.put(pair[0], pair[1]));
        if (!"consumer".equals(properties.get("group.protocol"))) {
            properties.put("heartbeat.interval.ms", 50);
        }
        return mode.settings(proxy.bootstrapServers(), group, subscription)
                .properties(properties)
                .stallTimeout(Duration.ofSeconds(1));
    }
}
