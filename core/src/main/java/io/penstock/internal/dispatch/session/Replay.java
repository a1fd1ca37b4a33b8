package io.penstock.internal.dispatch.session;

import io.penstock.internal.dispatch.DispatchHooks;
import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.dispatch.ListenerRuntime;
import io.penstock.internal.dispatch.RecordHandler;
import io.penstock.internal.dispatch.Tally;
import io.penstock.internal.dispatch.produce.DeadLetterFormat;
import io.penstock.internal.dispatch.schedule.Controls;
import io.penstock.internal.engine.Engine;
import io.penstock.internal.subscription.Subscription;
import io.penstock.listener.OnFailure;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * One pass over a listener's dead-letter topics, as a second session with a group of its own. It ends where the topics
 * ended when it began, so a letter that fails again is not met twice.
 */
final class Replay {

    private static final Duration LOOKUP_TIMEOUT = Duration.ofSeconds(15);
    private static final Duration NO_TIMEOUT = Duration.ofDays(365);
    private static final long MAX_BUFFERED_BYTES = 8L << 20;

    private final Session live;
    private final DispatchSettings settings;
    private final RecordHandler handler;
    private final DispatchHooks hooks;
    private final CompletableFuture<ListenerRuntime.Replayed> result;
    private volatile @Nullable Session session;
    private boolean cancelled;

    Replay(Session live, RecordHandler handler, DispatchHooks hooks) {
        this.live = live;
        this.handler = handler;
        this.hooks = hooks;
        settings = live.context.settings();
        Engine engine = live.members.get(0).engine();
        Set<String> topics = engine.status().topics();
        DeadLetterFormat format = DeadLetterFormat.of(settings, false);
        result = engine.describeTopics(
                        topics.stream().map(format::topicFor).collect(Collectors.toSet()), LOOKUP_TIMEOUT)
                .thenCompose(found -> Waits.endOffsets(engine, partitions(found), LOOKUP_TIMEOUT))
                .thenComposeAsync(
                        ends -> run(topics, ends), live.context.threads().elastic(settings.id() + "-replay"));
    }

    CompletableFuture<ListenerRuntime.Replayed> result() {
        return result;
    }

    /** Null before it has begun and after it has ended. */
    @Nullable
    Session session() {
        Session current = session;
        return current == null || current.hasEnded() ? null : current;
    }

    synchronized CompletableFuture<Void> cancel() {
        cancelled = true;
        return session == null ? CompletableFuture.completedFuture(null) : session.stop();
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
        Controls controls = new Controls(own, live.context.controls()::isPaused);
        DeadLetterFormat format = DeadLetterFormat.of(settings, true);
        Session started = new Session(
                own,
                new ReplayHandler(handler, format, topics),
                new DispatchHooks(null, List.of(), event -> {}, hooks.timer(), hooks.observer()),
                controls,
                format,
                event -> {},
                ends);
        started.start();
        session = started;
        started.refresh();
        CompletableFuture<Void> finished = Waits.committed(started, ends, NO_TIMEOUT);
        return finished.handle((done, error) -> started.stop())
                .thenCompose(stopped -> stopped)
                .thenCompose(stopped -> finished)
                .thenApply(done -> new ListenerRuntime.Replayed(
                        controls.count(Tally.SUCCEEDED), controls.count(Tally.DEAD_LETTERED)));
    }

    private DispatchSettings replaySettings(Set<TopicPartition> partitions) {
        Map<String, Object> properties = new HashMap<>(settings.properties());
        properties.remove(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG);
        properties.put(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "earliest");
        DispatchSettings.Breaker breaker = settings.breaker();
        return DispatchSettings.builder(
                        settings.id() + "-replay",
                        settings.groupId() + "." + settings.id() + ".replay",
                        Subscription.manual(partitions))
                .properties(properties)
                .maxBufferedBytes(Math.min(settings.maxBufferedBytes(), MAX_BUFFERED_BYTES))
                .stallTimeout(settings.stallTimeout())
                .onFailure(OnFailure.DEAD_LETTER)
                .retry(settings.retry())
                // A letter that goes back where it came from is not lost, so an outage need not hold the pass up.
                .breaker(new DispatchSettings.Breaker(
                        false, breaker.threshold(), breaker.giveUpInterval(), breaker.outageOn()))
                .rateLimit(live.context.controls().rateLimit())
                .shutdownWait(settings.shutdownWait())
                .build();
    }
}
