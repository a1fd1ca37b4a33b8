package io.penstock.actuate;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.penstock.internal.dispatch.ListenerRuntime;
import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.listener.SeekTarget;
import java.math.BigDecimal;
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

/** One write request to the endpoint, as it was sent. Immutable. */
final class EndpointOperation {

    /** The operations, with the fields that each uses. */
    private enum Kind {
        PAUSE("topic", "partition"),
        RESUME("topic", "partition"),
        SEEK("topic", "partition", "to", "offset"),
        SKIP("topic", "partition", "offset"),
        DEAD_LETTER("topic", "partition", "offset"),
        REPLAY,
        WORKERS("to"),
        RATE_LIMIT("to");

        @SuppressWarnings("ImmutableEnumChecker") // List.of makes an immutable list.
        final List<String> fields;

        Kind(String... fields) {
            this.fields = List.of(fields);
        }
    }

    /** The fields of an entry of {@code stalled}, but for {@code lastError}, which a record that still runs has not. */
    private static final Set<String> STALLED_RECORD = Set.of("topic", "partition", "offset", "ageSeconds", "attempts");

    private final String name;
    private final Set<String> fieldNames;
    private final List<String> sentAsNull;
    private final @Nullable String topic;
    private final @Nullable String partition;
    private final @Nullable String offset;
    private final @Nullable String to;

    EndpointOperation(String name, Map<String, String> fields, Set<String> sentAsNull) {
        this.name = name;
        this.sentAsNull = List.copyOf(sentAsNull);
        fieldNames = new TreeSet<>(fields.keySet());
        topic = fields.get("topic");
        partition = fields.get("partition");
        offset = fields.get("offset");
        to = fields.get("to");
    }

    /** Completes with the body of the answer. */
    CompletableFuture<Map<String, ?>> applyTo(ListenerRuntime listener) {
        Kind kind = kind();
        refuseUnusedFields(kind);
        requireRunning(listener);
        return switch (kind) {
            case PAUSE -> completedFuture(pause(listener));
            case RESUME -> completedFuture(resume(listener));
            case SEEK -> seek(listener);
            case SKIP -> giveUp(listener, listener::skip, "skipped");
            case DEAD_LETTER -> giveUp(listener, listener::deadLetter, "deadLettered");
            case REPLAY ->
                listener.replayDeadLetters()
                        .thenApply(done -> Map.of("succeeded", done.succeeded(), "failedAgain", done.failedAgain()));
            case WORKERS -> {
                int workers = parse("to", to, "the number of workers", Integer::parseInt);
                listener.setWorkers(workers);
                yield completedFuture(Map.of("workers", workers));
            }
            case RATE_LIMIT -> {
                double rate = parse("to", to, "records a second, or 0 for no limit", EndpointOperation::rate);
                listener.setRateLimit(rate);
                yield completedFuture(Map.of("rate-limit", rate));
            }
        };
    }

    /** Leaves out the fields that no operation uses, because they could hold anything, secrets included. */
    @Override
    public String toString() {
        return name + field("topic", topic) + field("partition", partition) + field("offset", offset) + field("to", to);
    }

    private Kind kind() {
        return Stream.of(Kind.values())
                .filter(kind -> ListenerReport.word(kind).equals(name))
                .findFirst()
                .orElseThrow(() -> new NoSuchElementException("There is no operation '" + name + "'. There are "
                        + Stream.of(Kind.values()).map(ListenerReport::word).collect(Collectors.joining(", "))));
    }

    private void refuseUnusedFields(Kind kind) {
        // In a whole entry of "stalled", the other fields only describe the record that topic, partition and offset
        // name.
        boolean pasted = (kind == Kind.SKIP || kind == Kind.DEAD_LETTER) && fieldNames.containsAll(STALLED_RECORD);
        List<String> unused = fieldNames.stream()
                .filter(field -> !kind.fields.contains(field))
                .filter(field -> !(pasted && (STALLED_RECORD.contains(field) || field.equals("lastError"))))
                .toList();
        if (!unused.isEmpty()) {
            throw new IllegalArgumentException("Nothing was done, because " + name + " does not use " + quoted(unused)
                    + ". It takes " + (kind.fields.isEmpty() ? "no fields" : quoted(kind.fields)));
        }
    }

    private static String quoted(List<String> fields) {
        return fields.stream().collect(Collectors.joining("', '", "'", "'"));
    }

    private static void requireRunning(ListenerRuntime listener) {
        ListenerStatus status = listener.status();
        if (status.state() != ListenerStatus.State.RUNNING) {
            throw new IllegalStateException("The listener is " + ListenerReport.word(status.state())
                    + (status.deathCause() == null ? "" : ": " + status.deathCause()));
        }
    }

    /** A null is what a script sends when its look-up has failed, so it must not widen a request to everything. */
    private boolean meansWholeListener() {
        boolean selectsNothing = topic == null && partition == null;
        if (selectsNothing && !sentAsNull.isEmpty()) {
            throw new IllegalArgumentException("Nothing was done, because null was sent for " + quoted(sentAsNull)
                    + ". Name a partition, or send no fields to " + name + " the whole listener");
        }
        return selectsNothing;
    }

    private Map<String, ?> pause(ListenerRuntime listener) {
        if (meansWholeListener()) {
            listener.pause();
            return Map.of("paused", "listener");
        }
        List<TopicPartition> partitions = partitions(listener);
        listener.pause(partitions);
        return Map.of(
                "paused", partitions.stream().map(TopicPartition::toString).toList());
    }

    private Map<String, ?> resume(ListenerRuntime listener) {
        if (meansWholeListener()) {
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
                        EndpointOperation::target);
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
        // Double.parseDouble would take the d of "5d" for Java's suffix, and drop it.
        return text.equalsIgnoreCase("none") ? 0 : new BigDecimal(text).doubleValue();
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

    /** All partitions must be asked for in so many words, or a forgotten field would move every one of them. */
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
