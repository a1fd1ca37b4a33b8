package io.penstock.internal.metadata;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.internal.support.CurrentProblems;
import io.penstock.internal.support.LoopClock;
import io.penstock.internal.support.Standstills;
import io.penstock.internal.support.StepContext;
import io.penstock.internal.wire.Network;
import io.penstock.internal.wire.Request;
import io.penstock.internal.wire.Response;
import io.penstock.internal.wire.Route;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Three brokers, of which the first keeps to what it knew. The order in which they are asked is random. */
class BrokerListPollerTest implements Network {

    private static final TopicPartition PARTITION = new TopicPartition("orders", 0);

    private final LoopClock clock = new LoopClock();
    private final Queue<Runnable> answers = new ArrayDeque<>();
    private final ConsumerConfig config = new ConsumerConfig(Map.of(
            "bootstrap.servers", "broker.invalid:1",
            "key.deserializer", ByteArrayDeserializer.class,
            "value.deserializer", ByteArrayDeserializer.class));
    private final StepContext context = new StepContext(
            config, clock, new CurrentProblems("test", clock, error -> {}), new Standstills(), answers::add, true);
    private final ClusterView view = new ClusterView(new Brokers(config, clock), clock);
    private final MetadataUpdater metadata = new MetadataUpdater(context, this, view);
    private final BrokerListPoller brokerList =
            new BrokerListPoller(context, this, metadata, () -> Set.of(PARTITION.topic()));
    private List<Integer> members = List.of(1, 2, 3);
    private int leader = 1;
    private int partitions = 1;
    private int laggingBroker = 1;

    @BeforeEach
    void learnTheFirstLeader() {
        metadata.want(this, Set.of(PARTITION.topic()));
        pass(1);
        assertThat(view.leader(PARTITION).id()).isEqualTo(1);
    }

    @RepeatedTest(5)
    void aLeaderThatTheClusterHasDroppedIsLeftWithinTwoRounds() {
        members = List.of(2, 3);
        leader = 2;
        pass(11);

        assertThat(view.leader(PARTITION).id()).isEqualTo(2);
    }

    @RepeatedTest(5)
    void aLeaderThatLagsAndStaysAMemberIsLeftWithinAMinute() {
        leader = 2;
        pass(60);

        assertThat(view.leader(PARTITION).id()).isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void anAddedPartitionIsFoundWithinHalfAMinute(int brokers) {
        laggingBroker = -1;
        members = members.subList(0, brokers);
        pass(30);
        assertThat(view.brokers().all()).hasSize(brokers);

        partitions = 2;
        pass(30);

        assertThat(view.topic(PARTITION.topic()).partitions()).containsOnlyKeys(0, 1);
    }

    private void pass(int seconds) {
        for (int tenth = 0; tenth < seconds * 10; tenth++) {
            brokerList.step();
            metadata.step();
            while (!answers.isEmpty()) {
                answers.remove().run();
            }
            clock.set(clock.now() + 100);
        }
    }

    @Override
    public <R extends ApiMessage> void send(Route route, Request<R> request) {
        boolean lags = route.port() == laggingBroker;
        R body = request.api().newResponse().get();
        MetadataResponseData response = (MetadataResponseData) body;
        for (int id : lags ? List.of(1, 2, 3) : members) {
            var broker = new MetadataResponseData.MetadataResponseBroker().setHost("broker.invalid");
            response.brokers().add(broker.setNodeId(id).setPort(id));
        }
        int told = lags ? 1 : leader;
        for (var asked : ((MetadataRequestData) request.body().apply(12)).topics()) {
            var topic = new MetadataResponseData.MetadataResponseTopic().setName(asked.name());
            for (int index = 0; index < partitions; index++) {
                var partition = new MetadataResponseData.MetadataResponsePartition().setPartitionIndex(index);
                topic.partitions().add(partition.setLeaderId(told).setLeaderEpoch(told));
            }
            response.topics().add(topic);
        }
        answers.add(() -> request.onResponse().accept(new Response<>(body, 12, ByteBuffer.allocate(0))));
    }

    @Override
    public void disconnect(Route route) {
        throw new AssertionError("Nothing here closes a connection");
    }
}
