package io.penstock.actuate;

import static io.penstock.actuate.ListenerReport.word;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.dispatch.ListenerRuntime;
import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.dispatch.Tally;
import io.penstock.internal.engine.EngineStatus;
import io.penstock.internal.engine.EngineStatus.Activity;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;

/**
 * The {@code penstock.*} meters of one listener. They are read when the registry is, and cost nothing per record. Which
 * meters exist is guarded by this object's lock.
 */
final class ListenerMeters {

    private static final List<Tally> OUTCOMES =
            List.of(Tally.SUCCEEDED, Tally.FILTERED, Tally.FAILED, Tally.DEAD_LETTERED, Tally.SKIPPED);

    private record Owned(String clientId, TopicPartition partition) {}

    private final MeterRegistry registry;
    private final Tags tags;
    private final RecentStatus status;
    private final MeterGroup meters;
    private final KafkaClientMeters clientMeters;
    private final Map<Owned, List<MeterGroup>> partitions = new HashMap<>();
    private boolean removed;

    ListenerMeters(MeterRegistry registry, ListenerRuntime listener) {
        this.registry = registry;
        this.tags = tags(listener.settings());
        this.status = new RecentStatus(listener);
        this.meters = new MeterGroup(registry, tags);
        this.clientMeters = new KafkaClientMeters(registry, listener.settings().id(), status);
        addCounts(listener);
        addOutput(listener);
        addLevels(listener.settings());
        addActivity("penstock.commits", "Commits", EngineStatus::commits);
        addActivity("penstock.rebalances", "Rebalances", EngineStatus::rebalances);
    }

    static Tags tags(DispatchSettings settings) {
        return Tags.of("listener", settings.id(), "group", settings.groupId());
    }

    /** Brings the meters of members and partitions into line with what the listener has now. */
    synchronized void update() {
        if (removed) {
            return;
        }
        ListenerStatus now = status.refresh();
        Set<Owned> owned = now.partitions().stream()
                .map(each -> new Owned(each.clientId(), each.partition()))
                .collect(Collectors.toSet());
        partitions.forEach((known, groups) -> {
            if (!owned.contains(known)) {
                groups.forEach(MeterGroup::remove);
            }
        });
        partitions.keySet().retainAll(owned);
        now.members().forEach(member -> clientMeters.addMember(member.clientId()));
        if (!partitions.keySet().containsAll(owned)) {
            clientMeters.displaceCoarserMeters();
        }
        owned.forEach(each -> partitions.computeIfAbsent(
                each,
                added -> List.of(
                        lag(added.partition()), clientMeters.addPartition(added.clientId(), added.partition()))));
    }

    synchronized void remove() {
        removed = true;
        partitions.values().forEach(groups -> groups.forEach(MeterGroup::remove));
        clientMeters.remove();
        meters.remove();
    }

    private void addCounts(ListenerRuntime listener) {
        for (Tally outcome : OUTCOMES) {
            meters.tagged("outcome", word(outcome))
                    .counter("penstock.records", "Records by outcome; 'failed' counts attempts", () ->
                            (double) listener.count(outcome));
        }
        meters.counter("penstock.expired", "Offsets that retention removed unread", () ->
                (double) listener.count(Tally.EXPIRED));
        meters.counter("penstock.abandoned", "Records still running when their partition went", () ->
                (double) listener.count(Tally.ABANDONED));
        meters.counter("penstock.stalls", "Records that reached the stall timeout", () ->
                (double) listener.count(Tally.STALLS));
    }

    private void addOutput(ListenerRuntime listener) {
        meters.counter("penstock.results", "Results that the broker has stored, and committed under exactly-once", () ->
                (double) listener.count(Tally.RESULTS));
        meters.gauge("penstock.results.waiting", "Results that the broker has not stored yet", () ->
                (double) status.get().waitingResults());
        if (listener.settings().output().transactional()) {
            Map.of("committed", Tally.TRANSACTIONS, "aborted", Tally.ABORTS)
                    .forEach((outcome, tally) -> meters.tagged("outcome", outcome)
                            .counter("penstock.transactions", "Kafka transactions by outcome", () ->
                                    (double) listener.count(tally)));
        }
    }

    private void addLevels(DispatchSettings settings) {
        for (ListenerCondition condition : ListenerCondition.values()) {
            meters.tagged("state", word(condition))
                    .gauge(
                            "penstock.state",
                            "1 for the listener's present state",
                            () -> ListenerCondition.of(status.get()) == condition ? 1 : 0);
        }
        meters.gauge(
                "penstock.problems",
                "Things being retried, such as a missing topic",
                () -> status.get().problems().size());
        meters.gauge(
                "penstock.breaker.open",
                "1 while the circuit breaker is open",
                () -> status.get().breakerOpen() ? 1 : 0);
        meters.gauge(
                "penstock.workers",
                "Calls that may run at once",
                () -> status.get().workers());
        meters.gauge(
                "penstock.workers.busy", "Calls running now", () -> status.get().busyWorkers());
        meters.gauge("penstock.buffer.used", "bytes", "Fetched and decoded bytes, and waiting results", () ->
                (double) status.get().bufferedBytes());
        meters.gauge(
                "penstock.buffer.limit", "bytes", "max-buffered-bytes", () -> (double) settings.maxBufferedBytes());
    }

    private void addActivity(String name, String what, Function<EngineStatus, Activity> activity) {
        meters.totals(
                name,
                what + " that succeeded, and their time",
                () -> sum(activity, Activity::count),
                () -> sum(activity, Activity::totalMillis));
        meters.counter(name + ".failed", what + " that failed", () -> (double) sum(activity, Activity::failures));
    }

    private long sum(Function<EngineStatus, Activity> activity, ToLongFunction<Activity> value) {
        return status.get().members().stream()
                .map(member -> activity.apply(member.engine()))
                .mapToLong(value)
                .sum();
    }

    private MeterGroup lag(TopicPartition partition) {
        MeterGroup group = new MeterGroup(
                registry, tags.and("topic", partition.topic(), "partition", Integer.toString(partition.partition())));
        group.gauge(
                "penstock.lag.records",
                "Records not yet fetched, plus unfinished ones",
                () -> status.ofPartition(partition, owned -> (double) owned.lag()));
        group.gauge(
                "penstock.lag.age",
                "seconds",
                "Time since the timestamp of the oldest unfinished record",
                () -> status.ofPartition(
                        partition,
                        owned -> owned.oldest() == null
                                ? 0
                                : Math.max(0, owned.oldest().age().toMillis() / 1_000.0)));
        return group;
    }
}
