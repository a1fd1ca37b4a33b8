package io.penstock.internal.dispatch.produce;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.support.Causes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/**
 * Tells, before a record is finished, whether its results can be stored. Afterwards a refusal could no longer be that
 * record's failure, and its partition would have to go back to the last commit. Safe on any thread.
 */
final class ResultChecks {

    /** Topics may be named after the data, so what is known of them is bounded. */
    private static final int MAX_TOPICS = 10_000;

    private final Function<String, CompletableFuture<TopicFacts>> lookUp;
    private final DispatchSettings.Output output;
    private final int maxRequestBytes;
    private final boolean compressed;
    private final Map<String, TopicLimits> topics = new ConcurrentHashMap<>();

    /** The look-up may answer from what it has heard within the last second. */
    ResultChecks(DispatchSettings settings, Function<String, CompletableFuture<TopicFacts>> lookUp) {
        this.lookUp = lookUp;
        output = settings.output();
        maxRequestBytes = ProducerSettings.maxResultBytes(settings);
        compressed = ProducerSettings.compresses(settings);
    }

    TopicLimits limitsOf(String topic) {
        TopicLimits known = topics.get(topic);
        if (known == null && topics.size() >= MAX_TOPICS) {
            topics.clear();
        }
        return known != null
                ? known
                : topics.computeIfAbsent(topic, name -> new TopicLimits(name, maxRequestBytes, compressed));
    }

    /** Whether every topic that a result or a letter has named is known to exist. */
    boolean allTopicsExist() {
        return topics.values().stream().allMatch(limits -> limits.facts() != null);
    }

    /** The largest batch that all of those topics accept, as far as is known. */
    int maxBatchBytes() {
        return topics.values().stream()
                .filter(limits -> limits.facts() != null)
                .mapToInt(TopicLimits::maxBatchBytes)
                .min()
                .orElse(Integer.MAX_VALUE);
    }

    /** Looks the {@code send-to} topic up, so that the first results need not wait for that. */
    CompletableFuture<?> prepare() {
        String sendTo = output.sendTo();
        return sendTo == null ? CompletableFuture.completedFuture(null) : refresh(sendTo);
    }

    /** Whether results wait for this topic when it is missing. For any other, only their record does. */
    boolean isAwaited(String topic) {
        return topic.equals(output.sendTo());
    }

    boolean admits(List<ProducerRecord<byte[], byte[]>> results) {
        for (int i = 0; i < results.size(); i++) {
            ProducerRecord<byte[], byte[]> result = results.get(i);
            TopicLimits limits = topics.get(result.topic());
            if (limits == null
                    || limits.facts() == null
                    || limits.objectionTo(result) != null
                    || isInDoubt(limits, result)) {
                return false;
            }
        }
        return true;
    }

    /** A transaction that is refused leaves no trace for its readers, so there only an earlier refusal is a doubt. */
    private boolean isInDoubt(TopicLimits limits, ProducerRecord<byte[], byte[]> result) {
        return limits.refusalOf(result, System::nanoTime) != null
                || !(output.transactional() || limits.isProven(result));
    }

    /** See {@link Publisher#check}. */
    CompletableFuture<Boolean> check(List<ProducerRecord<byte[], byte[]>> results) {
        Map<String, CompletableFuture<@Nullable Throwable>> troubles = new HashMap<>();
        for (ProducerRecord<byte[], byte[]> result : results) {
            if (!DispatchSettings.isTopicName(result.topic())) {
                return CompletableFuture.failedFuture(
                        new ResultRefusedException(result.topic(), "that is no topic name"));
            }
            troubles.computeIfAbsent(result.topic(), this::refresh);
        }
        return CompletableFuture.allOf(troubles.values().toArray(CompletableFuture<?>[]::new))
                .thenApply(answered -> {
                    boolean inDoubt = false;
                    for (ProducerRecord<byte[], byte[]> result : results) {
                        inDoubt |= judge(
                                result,
                                requireNonNull(troubles.get(result.topic())).join());
                    }
                    return inDoubt;
                });
    }

    private boolean judge(ProducerRecord<byte[], byte[]> result, @Nullable Throwable trouble) {
        TopicLimits limits = limitsOf(result.topic());
        ResultRefusedException objection = limits.objectionTo(result);
        if (objection != null) {
            throw objection;
        }
        if (trouble instanceof TopicUnavailableException unavailable && !isAwaited(result.topic())) {
            throw new TopicUnavailableException(result.topic(), requireNonNull(unavailable.getCause()));
        }
        Throwable refusal = limits.refusalOf(result, System::nanoTime);
        if (refusal != null && output.transactional()) {
            throw new ResultRefusedException(result.topic(), refusal);
        }
        return trouble == null && isInDoubt(limits, result);
    }

    /** The broker has refused a result, perhaps because its topic has changed. Blocks while that is looked up. */
    void refused(SendOutcome.Refused refusal, boolean wasCompressed) {
        String topic = refusal.result().topic();
        refresh(topic).join();
        limitsOf(topic).refused(refusal.result(), wasCompressed, refusal.cause());
    }

    /** Looks the topic up. The future completes normally, with null or with what went wrong. */
    CompletableFuture<@Nullable Throwable> refresh(String topic) {
        return lookUp.apply(topic).<@Nullable Throwable>handle((facts, thrown) -> {
            Throwable error = thrown == null ? null : Causes.unwrap(thrown);
            boolean unavailable = error instanceof UnknownTopicOrPartitionException
                    || error instanceof TopicAuthorizationException
                    || error instanceof InvalidTopicException;
            if (error == null || unavailable) {
                limitsOf(topic).learn(facts);
            }
            return error != null && unavailable ? new TopicUnavailableException(topic, error) : error;
        });
    }
}
