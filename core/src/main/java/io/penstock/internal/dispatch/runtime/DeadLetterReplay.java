package io.penstock.internal.dispatch.runtime;

import io.penstock.internal.dispatch.DispatchHooks;
import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.dispatch.EventSink;
import io.penstock.internal.dispatch.ListenerRuntime;
import io.penstock.internal.dispatch.Tallies;
import io.penstock.internal.dispatch.Tally;
import io.penstock.internal.dispatch.execute.LiveSettings;
import io.penstock.internal.dispatch.produce.DeadLetterFormat;
import io.penstock.internal.engine.Engine;
import io.penstock.internal.subscription.Subscription;
import io.penstock.listener.OnFailure;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * One pass over a listener's dead-letter topics, as a second session with a group of its own. It ends where the topics
 * ended when it began, so a letter that fails again is not met twice. Its state is guarded by its own monitor.
 */
final class DeadLetterReplay {

    private static final Duration LOOKUP_TIMEOUT = Duration.ofSeconds(15);
    private static final Duration NO_TIMEOUT = Duration.ofDays(365);
    private static final long MAX_BUFFERED_BYTES = 8L << 20;

    private final ListenerParts listener;
    private final DispatchSettings settings;
    private final CompletableFuture<ListenerRuntime.Replayed> result;
    private volatile @Nullable ListenerSession session;
    private boolean cancelled;

    DeadLetterReplay(ListenerSession live) {
        listener = live.listener();
        settings = listener.settings();
        Engine engine = live.engine();
        Set<String> topics = engine.status().topics();
        DeadLetterFormat format = DeadLetterFormat.of(settings, false);
        Set<String> letterTopics = topics.stream().map(format::topicFor).collect(Collectors.toCollection(TreeSet::new));
        result = engine.describeTopics(letterTopics, LOOKUP_TIMEOUT)
                .thenApply(found -> requireAny(found, letterTopics))
                .thenCompose(found -> StateWaits.endOffsets(engine, partitions(found), LOOKUP_TIMEOUT))
                .thenComposeAsync(
                        ends -> run(topics, ends), listener.environment().elastic(settings.id() + "-replay"));
    }

    CompletableFuture<ListenerRuntime.Replayed> result() {
        return result;
    }

    /** Null before it has begun and after it has ended. */
    @Nullable
    ListenerSession session() {
        ListenerSession current = session;
        return current == null || current.hasEnded() ? null : current;
    }

    synchronized CompletableFuture<Void> cancel() {
        cancelled = true;
        return session == null ? CompletableFuture.completedFuture(null) : session.stop();
    }

    /** With no topic to read, a count of zero would pass for "no letters are left". */
    private static Map<String, List<PartitionInfo>> requireAny(
            Map<String, List<PartitionInfo>> found, Set<String> wanted) {
        if (found.isEmpty()) {
            throw new IllegalStateException("Nothing was replayed, because "
                    + switch (wanted.size()) {
                        case 0 -> "the listener reads no topic at present";
                        case 1 -> "the dead-letter topic " + wanted.iterator().next() + " does not exist";
                        default -> "none of the dead-letter topics " + wanted + " exists";
                    });
        }
        return found;
    }

    private static Set<TopicPartition> partitions(Map<String, List<PartitionInfo>> topics) {
        return topics.values().stream()
                .flatMap(List::stream)
                .map(info -> new TopicPartition(info.topic(), info.partition()))
                .collect(Collectors.toSet());
    }

    private synchronized CompletableFuture<ListenerRuntime.Replayed> run(
            Set<String> topics, Map<TopicPartition, Long> ends) {
        if (cancelled) {
            throw new IllegalStateException("Listener " + settings.id() + " has been stopped");
        }
        if (ends.isEmpty()) {
            return CompletableFuture.completedFuture(new ListenerRuntime.Replayed(0, 0));
        }
        DispatchSettings own = replaySettings(ends.keySet());
        DeadLetterFormat format = DeadLetterFormat.of(settings, true);
        ListenerParts replaying = new ListenerParts(
                own,
                new ReplayHandler(listener.handler(), format, topics),
                new DispatchHooks(
                        null,
                        List.of(),
                        EventSink.NONE,
                        listener.hooks().timer(),
                        listener.hooks().observer()),
                new LiveSettings(own, listener.live()::isPaused),
                new Tallies(),
                listener.environment());
        ListenerSession started =
                new ListenerSession(replaying, format, EventSink.NONE, partition -> ends.getOrDefault(partition, 0L));
        started.start();
        session = started;
        started.refresh();
        CompletableFuture<Void> finished = new StateWaits(replaying).committed(started, ends, NO_TIMEOUT);
        return finished.handle((done, error) -> started.stop())
                .thenCompose(stopped -> stopped)
                .thenCompose(stopped -> finished)
                .thenApply(done -> new ListenerRuntime.Replayed(
                        replaying.tallies().get(Tally.SUCCEEDED),
                        replaying.tallies().get(Tally.DEAD_LETTERED)));
    }

    /** Only a member's generation can fence the transactions of a second replay. */
    private Subscription replaySubscription(Set<TopicPartition> partitions) {
        return settings.output().transactional()
                ? Subscription.topics(partitions.stream()
                        .map(TopicPartition::topic)
                        .distinct()
                        .toList())
                : Subscription.manual(partitions);
    }

    private DispatchSettings replaySettings(Set<TopicPartition> partitions) {
        Map<String, Object> properties = new HashMap<>(settings.properties());
        properties.remove(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG);
        properties.put(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "earliest");
        DispatchSettings.Breaker breaker = settings.breaker();
        return DispatchSettings.builder(
                        settings.id() + "-replay",
                        settings.groupId() + "." + settings.id() + ".replay",
                        replaySubscription(partitions))
                .properties(properties)
                .output(settings.output())
                .maxBufferedBytes(Math.min(settings.maxBufferedBytes(), MAX_BUFFERED_BYTES))
                .stallTimeout(settings.stallTimeout())
                .onFailure(OnFailure.DEAD_LETTER)
                .retry(settings.retry())
                // A letter that goes back where it came from is not lost, so an outage need not hold the pass up.
                .breaker(new DispatchSettings.Breaker(
                        false, breaker.threshold(), breaker.giveUpInterval(), breaker.outageOn()))
                .rateLimit(listener.live().rateLimit())
                .shutdownWait(settings.shutdownWait())
                .build();
    }
}
