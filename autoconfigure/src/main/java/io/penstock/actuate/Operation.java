package io.penstock.actuate;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.penstock.internal.dispatch.ListenerRuntime;
import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.listener.SeekTarget;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** One write request to the endpoint, as it was sent. */
record Operation(
        String name,
        @Nullable String topic,
        @Nullable String partition,
        @Nullable String offset,
        @Nullable String to) {

    /** Completes with the body of the answer. */
    CompletableFuture<Map<String, ?>> applyTo(ListenerRuntime listener) {
        return switch (name) {
            case "pause" -> completedFuture(pause(listener));
            case "resume" -> completedFuture(resume(listener));
            case "seek" -> seek(listener);
            case "skip" -> giveUp(listener, listener::skip, "skipped");
            case "dead-letter" -> giveUp(listener, listener::deadLetter, "deadLettered");
            case "replay" ->
                listener.replayDeadLetters()
                        .thenApply(done -> Map.of("succeeded", done.succeeded(), "failedAgain", done.failedAgain()));
            case "workers" -> {
                int workers = parse("to", to, "the number of workers", Integer::parseInt);
                listener.setWorkers(workers);
                yield completedFuture(Map.of("workers", workers));
            }
            case "rate-limit" -> {
                double rate = parse("to", to, "records a second, or 0 for no limit", Operation::rate);
                listener.setRateLimit(rate);
                yield completedFuture(Map.of("rate-limit", rate));
            }
            default ->
                throw new NoSuchElementException("There is no operation '" + name
                        + "'. There are pause, resume, seek, skip, dead-letter, replay, workers and rate-limit");
        };
    }

    @Override
    public String toString() {
        return name + field("topic", topic) + field("partition", partition) + field("offset", offset) + field("to", to);
    }

    private Map<String, ?> pause(ListenerRuntime listener) {
        if (topic == null && partition == null) {
            listener.pause();
            return Map.of("paused", "listener");
        }
        List<TopicPartition> partitions = partitions(listener);
        listener.pause(partitions);
        return Map.of(
                "paused", partitions.stream().map(TopicPartition::toString).toList());
    }

    private Map<String, ?> resume(ListenerRuntime listener) {
        if (topic == null && partition == null) {
            listener.resume();
            return Map.of("resumed", "listener");
        }
        if (listener.status().paused()) {
            throw new IllegalStateException("The whole listener is paused. Resume it by sending no topic or partition");
        }
        List<TopicPartition> partitions = partitions(listener);
        listener.resume(partitions);
        return Map.of(
                "resumed", partitions.stream().map(TopicPartition::toString).toList());
    }

    private CompletableFuture<Map<String, ?>> seek(ListenerRuntime listener) {
        if (to != null && offset != null) {
            throw new IllegalArgumentException("Give either 'to' or 'offset'");
        }
        SeekTarget target = offset != null
                ? SeekTarget.offset(parse("offset", offset, "an offset", Long::parseLong))
                : parse(
                        "to",
                        to,
                        "beginning, end, an offset, or a time such as 2026-05-01T12:00:00Z",
                        Operation::target);
        if (target instanceof SeekTarget.Offset && allPartitions()) {
            throw new IllegalArgumentException("An offset belongs to one partition, so name that partition");
        }
        Map<String, CompletableFuture<Long>> seeks = new LinkedHashMap<>();
        partitions(listener).forEach(each -> seeks.put(each.toString(), listener.seek(each, target)));
        return CompletableFuture.allOf(seeks.values().toArray(CompletableFuture[]::new))
                .thenApply(done -> {
                    Map<String, Long> positions = new LinkedHashMap<>();
                    seeks.forEach((each, position) -> positions.put(each, position.join()));
                    return Map.of("positions", positions);
                });
    }

    private CompletableFuture<Map<String, ?>> giveUp(
            ListenerRuntime listener,
            BiFunction<TopicPartition, Long, CompletableFuture<Void>> action,
            String outcome) {
        TopicPartition place = onePartition(listener, "a partition's number");
        long record = parse("offset", offset, "the record's offset", Long::parseLong);
        return action.apply(place, record).thenApply(done -> Map.of(outcome, place + "@" + record));
    }

    private static double rate(String text) {
        return text.equalsIgnoreCase("none") ? 0 : Double.parseDouble(text);
    }

    private static SeekTarget target(String text) {
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "beginning", "earliest" -> SeekTarget.beginning();
            case "end", "latest" -> SeekTarget.end();
            default ->
                text.contains(":")
                        ? SeekTarget.time(
                                OffsetDateTime.parse(text.replace(' ', 'T')).toInstant())
                        : SeekTarget.offset(Long.parseLong(text));
        };
    }

    /** All partitions must be asked for in so many words, or a misspelt field would move every one of them. */
    private List<TopicPartition> partitions(ListenerRuntime listener) {
        if (!allPartitions()) {
            return List.of(onePartition(listener, "a partition's number, or 'all'"));
        }
        List<TopicPartition> owned = owned(listener)
                .filter(each -> topic == null || each.topic().equals(topic.strip()))
                .toList();
        if (owned.isEmpty()) {
            throw new IllegalArgumentException(
                    "This instance owns no partition" + (topic == null ? "" : " of topic '" + topic + "'"));
        }
        return owned;
    }

    private TopicPartition onePartition(ListenerRuntime listener, String meaning) {
        int number = parse("partition", partition, meaning, Integer::parseInt);
        Set<String> topics = owned(listener).map(TopicPartition::topic).collect(Collectors.toCollection(TreeSet::new));
        if (topic == null && topics.size() > 1) {
            throw new IllegalArgumentException("'topic' is missing. It must be one of " + topics);
        }
        return owned(listener)
                .filter(each -> each.partition() == number
                        && (topic == null || each.topic().equals(topic.strip())))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("This instance does not own partition " + number
                        + (topic == null ? "" : " of topic '" + topic + "'") + ". It owns "
                        + owned(listener).map(TopicPartition::toString).sorted().toList()));
    }

    private boolean allPartitions() {
        return partition != null && partition.strip().equalsIgnoreCase("all");
    }

    private static Stream<TopicPartition> owned(ListenerRuntime listener) {
        return listener.status().partitions().stream().map(ListenerStatus.Partition::partition);
    }

    private static <T> T parse(String field, @Nullable String text, String meaning, Function<String, T> parser) {
        if (text == null) {
            throw new IllegalArgumentException("'" + field + "' is missing. It must be " + meaning);
        }
        try {
            return parser.apply(text.strip());
        } catch (NumberFormatException | DateTimeParseException e) {
            throw new IllegalArgumentException("'" + field + "' must be " + meaning + ", but is '" + text + "'", e);
        }
    }

    private static String field(String name, @Nullable String value) {
        return value == null ? "" : " " + name + "=" + value;
    }
}
