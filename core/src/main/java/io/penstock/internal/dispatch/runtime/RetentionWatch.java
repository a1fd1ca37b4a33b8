package io.penstock.internal.dispatch.runtime;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.dispatch.execute.PartitionReport;
import io.penstock.internal.dispatch.partition.GroupMember;
import io.penstock.internal.dispatch.time.Clock;
import io.penstock.internal.dispatch.time.Timers;
import io.penstock.internal.engine.Engine;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.TopicConfig;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Warns while there is still time, when the broker's retention is going to remove records that wait behind a stuck one.
 * The listener's control thread owns it, and any thread may read {@link #warnings}.
 */
final class RetentionWatch {

    /** How often {@link #update} is worth calling. */
    static final Duration PERIOD = Duration.ofSeconds(5);

    private static final Logger LOG = LoggerFactory.getLogger(RetentionWatch.class);
    private static final Duration LOOKUP_TIMEOUT = Duration.ofSeconds(15);
    private static final long LOOKUP_INTERVAL_NANOS = TimeUnit.MINUTES.toNanos(5);
    /** Kafka's default, which is assumed where the broker does not tell. */
    private static final Duration USUAL_RETENTION = Duration.ofDays(7);

    private final String listenerId;
    private final Clock clock;
    private final Timers control;
    private final Map<String, Duration> retentions = new HashMap<>();
    private final Map<String, Long> askedAt = new HashMap<>();
    /** Where each held partition's log started when it was first seen to be held. */
    private Map<TopicPartition, Long> firstStarts = Map.of();

    private volatile Map<TopicPartition, String> warnings = Map.of();

    RetentionWatch(String listenerId, Clock clock, Timers control) {
        this.listenerId = listenerId;
        this.clock = clock;
        this.control = control;
    }

    List<String> warnings() {
        return List.copyOf(warnings.values());
    }

    /** Returns whether any record is unfinished, so that another update is needed. */
    boolean update(List<GroupMember> members) {
        boolean unfinished = false;
        Map<TopicPartition, String> found = new LinkedHashMap<>();
        Map<TopicPartition, Long> starts = new HashMap<>();
        for (GroupMember member : members) {
            for (TopicPartition partition : member.partitions()) {
                PartitionReport report = member.report(partition);
                unfinished |= report != null && (report.unfinished() > 0 || isHeld(report.partition()));
                if (report != null && isHeld(report.partition())) {
                    lookUp(member.engine(), partition.topic());
                    long firstStart = firstStarts.getOrDefault(partition, -1L);
                    starts.put(partition, firstStart < 0 ? report.partition().start() : firstStart);
                    String warning = warningFor(report, firstStart);
                    if (warning != null) {
                        found.put(partition, warning);
                    }
                }
            }
        }
        found.forEach((partition, warning) -> {
            if (!warnings.containsKey(partition)) {
                LOG.warn("[{}] {}", listenerId, warning);
            }
        });
        firstStarts = starts;
        warnings = found;
        return unfinished;
    }

    private static boolean isHeld(ListenerStatus.Partition partition) {
        ListenerStatus.Unfinished oldest = partition.oldest();
        return oldest != null
                && (partition.parkedKeys() > 0
                        || partition.stalled()
                        || oldest.lastError() != null
                        || oldest.attempts() > 1
                        || (oldest.attempts() > 0 && oldest.sinceFirstAttempt().compareTo(PERIOD) >= 0));
    }

    private void lookUp(Engine engine, String topic) {
        long now = clock.nanos();
        Long last = askedAt.get(topic);
        if (last == null || now - last >= LOOKUP_INTERVAL_NANOS) {
            askedAt.put(topic, now);
            engine.topicSettings(
                            topic,
                            List.of(TopicConfig.RETENTION_MS_CONFIG, TopicConfig.CLEANUP_POLICY_CONFIG),
                            LOOKUP_TIMEOUT)
                    .thenApply(RetentionWatch::retentionIn)
                    .whenCompleteAsync(
                            (retention, error) -> retentions.put(
                                    topic, error == null ? retention : retentions.getOrDefault(topic, USUAL_RETENTION)),
                            control);
        }
    }

    /** Throws if the broker has not told it. Where time removes no record, the answer is for ever. */
    private static Duration retentionIn(Map<String, String> settings) {
        long millis = Long.parseLong(settings.getOrDefault(TopicConfig.RETENTION_MS_CONFIG, "untold"));
        String policy = settings.getOrDefault(TopicConfig.CLEANUP_POLICY_CONFIG, TopicConfig.CLEANUP_POLICY_DELETE);
        boolean expires = millis >= 0 && policy.contains(TopicConfig.CLEANUP_POLICY_DELETE);
        return expires ? Duration.ofMillis(millis) : ChronoUnit.FOREVER.getDuration();
    }

    private @Nullable String warningFor(PartitionReport report, long firstStart) {
        ListenerStatus.Partition partition = report.partition();
        ListenerStatus.Unfinished oldest = requireNonNull(partition.oldest());
        String subject = partition.partition() + "@" + oldest.offset() + " is unfinished, and ";
        String advice = "; clear it, or keep the topic's records for longer";
        if (partition.start() > oldest.offset()) {
            return subject + "retention has removed it and the records that waited behind it below offset "
                    + partition.start();
        }
        Duration retention = retentions.get(partition.partition().topic());
        if (retention != null && oldest.age().plus(report.untilNextAttempt()).compareTo(retention.dividedBy(2)) >= 0) {
            return subject + "will have used over half of the topic's retention of "
                    + retention.toString().substring(2).toLowerCase(Locale.ROOT) + " before it moves" + advice;
        }
        // Retention by size shows only as a log start offset that moves, so the record is at risk when that offset
        // comes near it.
        boolean nearTheStart = oldest.offset() - partition.start() < (partition.end() - partition.start()) / 2;
        return firstStart >= 0 && partition.start() > firstStart && nearTheStart
                ? subject + "retention is removing the records just before it" + advice
                : null;
    }
}
