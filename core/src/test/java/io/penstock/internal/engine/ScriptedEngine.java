package io.penstock.internal.engine;

import io.penstock.internal.fetch.FetchBudget;
import io.penstock.internal.group.AssignorRunner;
import io.penstock.internal.group.PendingCommit;
import io.penstock.internal.subscription.FetchedBatches;
import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.internal.subscription.PartitionListener;
import io.penstock.internal.subscription.Position;
import io.penstock.internal.subscription.Subscription;
import io.penstock.internal.support.CurrentProblems;
import io.penstock.internal.support.LoopClock;
import io.penstock.internal.support.Standstill;
import io.penstock.internal.support.Standstills;
import io.penstock.internal.support.StepContext;
import io.penstock.internal.wire.Api;
import io.penstock.internal.wire.Request;
import io.penstock.internal.wire.Response;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.message.OffsetFetchResponseData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;

/** The engine's steps on a fake clock and a fake network, with one topic of two partitions on one broker. */
final class ScriptedEngine implements PartitionListener {

    static final String TOPIC = "orders";
    static final TopicPartition P0 = new TopicPartition(TOPIC, 0);
    static final TopicPartition P1 = new TopicPartition(TOPIC, 1);
    static final int BATCH_BYTES = 1000;

    final FakeNetwork network = new FakeNetwork();
    final LoopClock clock = new LoopClock();
    final Standstills standstills = new Standstills();
    final FetchBudget budget;
    final EngineSteps steps;
    final List<String> events = new ArrayList<>();
    final List<KafkaException> errors = new ArrayList<>();
    final Map<TopicPartition, PartitionFeed> feeds = new HashMap<>();
    CompletableFuture<Void> handOver = new CompletableFuture<>();
    Uuid topicId = Uuid.randomUuid();
    int leaderEpoch = 3;
    int partitions = 2;
    String clusterId = "cluster";
    String coordinatorHost = "broker.invalid";
    List<String> moreBrokers = List.of();
    boolean absent;
    boolean omitted;

    private final StepContext context;
    private final Queue<Runnable> mailbox = new ArrayDeque<>();

    ScriptedEngine(Map<String, Object> settings) {
        this(settings, 32 << 20);
    }

    ScriptedEngine(Map<String, Object> settings, long budgetBytes) {
        Map<String, Object> all = new HashMap<>(Map.of("bootstrap.servers", "broker.invalid:1"));
        all.putAll(settings);
        budget = new FetchBudget(() -> budgetBytes, clock::again);
        context = new StepContext(
                new EngineSettings(all),
                clock,
                new CurrentProblems("test", clock, errors::add),
                standstills,
                mailbox::add,
                true);
        steps = new EngineSteps(context, network, budget, this, AssignorRunner.ON_ENGINE_THREAD, clock::again);
    }

    /** Runs until nothing more happens at this instant. Metadata and coordinator look-ups are answered on the way. */
    ScriptedEngine run() {
        for (int round = 0; round < 100; round++) {
            while (!mailbox.isEmpty()) {
                mailbox.remove().run();
            }
            clock.stepsBegin();
            steps.run();
            if (!network.pending(Api.METADATA).isEmpty()) {
                deliver(network.take(Api.METADATA), metadata(), 0);
            } else if (!network.pending(Api.FIND_COORDINATOR).isEmpty()) {
                FindCoordinatorResponseData found = new FindCoordinatorResponseData()
                        .setHost(coordinatorHost)
                        .setPort(1);
                deliver(network.take(Api.FIND_COORDINATOR), found, 0);
            } else if (mailbox.isEmpty() && clock.millisUntilWake(clock.now()) > 0) {
                return this;
            }
        }
        throw new AssertionError("The steps spin");
    }

    /** Lets time pass as the loop would: the steps run only at the times they asked for. */
    void pass(long millis) {
        long end = clock.now() + millis;
        while (clock.now() + clock.millisUntilWake(clock.now()) <= end) {
            clock.set(clock.now() + clock.millisUntilWake(clock.now()));
            run();
        }
        clock.set(end);
    }

    List<String> problems() {
        return context.problems().current(clock.now());
    }

    ScriptedEngine subscribe(Subscription subscription) {
        steps.subscribe(subscription);
        return run();
    }

    void seek(TopicPartition partition, long offset, int epoch) {
        steps.subscriptions.open(
                steps.subscriptions.require(partition),
                new PartitionFeed.Start(new Position(offset, epoch), PartitionFeed.Origin.SEEK));
    }

    CompletableFuture<Void> commit(PartitionFeed feed, long offset) {
        CompletableFuture<Void> result = new CompletableFuture<>();
        PendingCommit.Entry entry = new PendingCommit.Entry(new OffsetAndMetadata(offset), topicId, feed);
        steps.group.commit(new PendingCommit(Map.of(feed.partition(), entry), true, result));
        run();
        return result;
    }

    /** Answers the oldest such request, and returns it. */
    <R extends ApiMessage> FakeNetwork.Sent answer(Api<R> api, R response) {
        FakeNetwork.Sent sent = network.take(api);
        deliver(sent, response, 0);
        run();
        return sent;
    }

    void answerCommit(TopicPartition partition, Errors error) {
        var answer = new OffsetCommitResponseData.OffsetCommitResponsePartition()
                .setPartitionIndex(partition.partition())
                .setErrorCode(error.code());
        answer(
                Api.OFFSET_COMMIT,
                new OffsetCommitResponseData()
                        .setTopics(List.of(new OffsetCommitResponseData.OffsetCommitResponseTopic()
                                .setTopicId(topicId)
                                .setPartitions(List.of(answer)))));
    }

    void answerCommitted(long offset, Errors error, TopicPartition... asked) {
        var topic = new OffsetFetchResponseData.OffsetFetchResponseTopics().setName(TOPIC);
        for (TopicPartition partition : asked) {
            topic.partitions()
                    .add(new OffsetFetchResponseData.OffsetFetchResponsePartitions()
                            .setPartitionIndex(partition.partition())
                            .setCommittedOffset(offset));
        }
        answer(
                Api.OFFSET_FETCH,
                new OffsetFetchResponseData()
                        .setGroups(List.of(new OffsetFetchResponseData.OffsetFetchResponseGroup()
                                .setErrorCode(error.code())
                                .setTopics(List.of(topic)))));
    }

    void answerOffset(TopicPartition partition, long offset) {
        var answer = new ListOffsetsResponseData.ListOffsetsPartitionResponse()
                .setPartitionIndex(partition.partition())
                .setOffset(offset);
        answer(
                Api.LIST_OFFSETS,
                new ListOffsetsResponseData()
                        .setTopics(List.of(new ListOffsetsResponseData.ListOffsetsTopicResponse()
                                .setName(TOPIC)
                                .setPartitions(List.of(answer)))));
    }

    /** Answers the oldest fetch within session 7. */
    void answerFetch(FetchResponseData.PartitionData... answers) {
        int bytes = Arrays.stream(answers)
                .mapToInt(answer -> answer.records().sizeInBytes())
                .sum();
        var topic = new FetchResponseData.FetchableTopicResponse()
                .setTopicId(topicId)
                .setPartitions(List.of(answers));
        deliver(network.take(Api.FETCH), new FetchResponseData().setSessionId(7).setResponses(List.of(topic)), bytes);
        run();
    }

    /** Batches of ten records from this offset on, of which only the headers are real. */
    FetchResponseData.PartitionData batches(TopicPartition partition, long from, int count) {
        ByteBuffer bytes = ByteBuffer.allocate(count * BATCH_BYTES);
        for (int i = 0; i < count; i++) {
            bytes.position(i * BATCH_BYTES);
            bytes.putLong(from + 10L * i)
                    .putInt(BATCH_BYTES - 12)
                    .putInt(leaderEpoch)
                    .put((byte) 2);
            bytes.putInt(0).putShort((short) 0).putInt(9);
        }
        return new FetchResponseData.PartitionData()
                .setPartitionIndex(partition.partition())
                .setHighWatermark(1_000_000)
                .setRecords(MemoryRecords.readableRecords(bytes.clear()));
    }

    FetchResponseData.PartitionData error(TopicPartition partition, Errors error) {
        return batches(partition, 0, 0).setErrorCode(error.code());
    }

    /** The offsets that the oldest pending fetch lists, by partition. */
    Map<Integer, Long> fetchOffsets() {
        Map<Integer, Long> offsets = new HashMap<>();
        network.pending(Api.FETCH)
                .get(0)
                .body(FetchRequestData.class)
                .topics()
                .forEach(topic -> topic.partitions()
                        .forEach(partition -> offsets.put(partition.partition(), partition.fetchOffset())));
        return offsets;
    }

    /** Reads all that is queued, as a caller would. */
    void drain(TopicPartition partition) {
        PartitionFeed feed = feeds.get(partition);
        for (FetchedBatches batches = feed.take(); batches != null; batches = feed.take()) {
            batches.bytes().position(batches.bytes().limit());
            feed.giveBack(batches);
        }
        run();
    }

    @SuppressWarnings("unchecked")
    private void deliver(FakeNetwork.Sent sent, ApiMessage response, int bytes) {
        ((Request<ApiMessage>) sent.request())
                .onResponse()
                .accept(new Response<>(response, sent.version(), ByteBuffer.allocate(bytes)));
    }

    private MetadataResponseData metadata() {
        MetadataResponseData response = new MetadataResponseData().setClusterId(clusterId);
        moreBrokers.forEach(host -> response.brokers()
                .add(new MetadataResponseData.MetadataResponseBroker()
                        .setNodeId(2 + moreBrokers.indexOf(host))
                        .setHost(host)
                        .setPort(1)));
        response.brokers()
                .add(new MetadataResponseData.MetadataResponseBroker()
                        .setNodeId(1)
                        .setHost("broker.invalid")
                        .setPort(1));
        var topic =
                new MetadataResponseData.MetadataResponseTopic().setName(TOPIC).setTopicId(topicId);
        for (int i = 0; i < partitions; i++) {
            topic.partitions()
                    .add(new MetadataResponseData.MetadataResponsePartition()
                            .setPartitionIndex(i)
                            .setLeaderId(1)
                            .setLeaderEpoch(leaderEpoch)
                            .setReplicaNodes(List.of(1)));
        }
        if (omitted) {
            return response;
        }
        if (absent) {
            topic.setTopicId(Uuid.ZERO_UUID).setErrorCode(Errors.UNKNOWN_TOPIC_OR_PARTITION.code());
            topic.partitions().clear();
        }
        response.topics().add(topic);
        return response;
    }

    List<Standstill> standstills() {
        return context.standstills().current(clock.now());
    }

    void refreshMetadata() {
        steps.metadata.refreshNow();
        run();
    }

    private void record(String what, Set<TopicPartition> partitions) {
        events.add(what + " "
                + partitions.stream().map(TopicPartition::partition).sorted().toList());
    }

    @Override
    public void onAssigned(Set<TopicPartition> added) {
        record("assigned", added);
    }

    @Override
    public CompletionStage<?> onRevoking(Set<TopicPartition> partitions) {
        record("revoking", partitions);
        return handOver;
    }

    @Override
    public CompletionStage<?> onLost(Set<TopicPartition> partitions) {
        record("lost", partitions);
        return handOver;
    }

    @Override
    public void onFeed(PartitionFeed feed) {
        feeds.put(feed.partition(), feed);
    }

    @Override
    public void onFetched() {}
}
