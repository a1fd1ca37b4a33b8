package io.penstock.client;

import static io.penstock.client.Client.partitionOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.penstock.testkit.KafkaCluster;
import io.penstock.testkit.KafkaProxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Applications match on the types and the texts of KafkaConsumer's exceptions, so both are compared with its own. */
class ExceptionTextsTest {

    private static final TopicPartition PARTITION = partitionOf(1);
    private static final List<String> TOPICS = List.of(PARTITION.topic());
    private static final Map<TopicPartition, OffsetAndMetadata> OFFSETS = Map.of(PARTITION, new OffsetAndMetadata(1));
    private static final Duration SHORT = Duration.ofMillis(50);
    private static final Duration NEGATIVE = Duration.ofMillis(-1);

    @AutoClose
    private final KafkaProxy proxy = KafkaCluster.shared().proxy();

    private interface Call {
        void on(Consumer<String, String> consumer);
    }

    @Test
    void forCallsThatAreWrong() {
        expectSame(
                Client.settings(),
                consumer -> consumer.poll(SHORT),
                consumer -> consumer.subscribe((List<String>) null),
                consumer -> consumer.subscribe(List.of(" ")),
                consumer -> consumer.subscribe(TOPICS, null),
                consumer -> consumer.subscribe((Pattern) null),
                consumer -> consumer.subscribe(Pattern.compile("")),
                consumer -> consumer.assign(null),
                consumer -> consumer.assign(List.of(new TopicPartition("", 0))),
                consumer -> consumer.position(PARTITION),
                consumer -> consumer.seek(PARTITION, 0),
                consumer -> consumer.seek(PARTITION, -1),
                consumer -> consumer.seekToEnd(null),
                consumer -> consumer.pause(List.of(PARTITION)),
                consumer -> consumer.offsetsForTimes(Map.of(PARTITION, -1L)),
                consumer -> consumer.close(CloseOptions.timeout(NEGATIVE)),
                consumer -> consumer.commitSync(OFFSETS, NEGATIVE),
                consumer -> {
                    consumer.subscribe(TOPICS);
                    consumer.assign(List.of(PARTITION));
                },
                consumer -> consumer.subscribe(Pattern.compile(".*")),
                consumer -> consumer.commitSync(OFFSETS),
                consumer -> {
                    consumer.close();
                    consumer.assignment();
                });
    }

    @Test
    void forGroupCallsWithoutAGroupOrAnAssignor() {
        expectSame(
                Client.settings("group.id", null),
                consumer -> consumer.subscribe(TOPICS),
                Consumer::commitSync,
                Consumer::groupMetadata,
                Consumer::enforceRebalance);
        expectSame(Client.settings("partition.assignment.strategy", ""), consumer -> consumer.subscribe(TOPICS));
    }

    @Test
    void forSettingsThatCannotWork() {
        expectSame(
                client -> describe(catchThrowable(() -> client.open(Client.settings("bootstrap.servers", "no-port")))));
    }

    @Test
    void forTimeouts() {
        proxy.setReachable(false);
        expectSame(
                Client.settings("bootstrap.servers", proxy.bootstrapServers()),
                consumer -> consumer.commitSync(OFFSETS, SHORT),
                consumer -> consumer.committed(Set.of(PARTITION), SHORT),
                consumer -> consumer.partitionsFor(PARTITION.topic(), SHORT),
                consumer -> consumer.endOffsets(Set.of(PARTITION), SHORT),
                consumer -> {
                    consumer.assign(List.of(PARTITION));
                    consumer.position(PARTITION, SHORT);
                });
    }

    @Test
    void forARemoteAssignorThatTheBrokerLacks() {
        expectSame(Member.settings("consumer", "group.remote.assignor", "absent"), this::subscribeAndPoll);
    }

    @ParameterizedTest
    @EnumSource(
            names = {
                "GROUP_AUTHORIZATION_FAILED",
                "INCONSISTENT_GROUP_PROTOCOL",
                "INVALID_SESSION_TIMEOUT",
                "FENCED_INSTANCE_ID"
            })
    void forARefusedJoin(Errors error) {
        proxy.on(ApiKeys.JOIN_GROUP).refuse(error);
        expectSame(Client.settings("bootstrap.servers", proxy.bootstrapServers()), this::subscribeAndPoll);
    }

    @ParameterizedTest
    @CsvSource({
        "classic, ILLEGAL_GENERATION",
        "classic, REBALANCE_IN_PROGRESS",
        "classic, OFFSET_METADATA_TOO_LARGE",
        "classic, TOPIC_AUTHORIZATION_FAILED",
        "consumer, UNKNOWN_MEMBER_ID"
    })
    void forARefusedCommit(String protocol, Errors error) {
        proxy.on(ApiKeys.OFFSET_COMMIT).refuse(error);
        expectSame(client ->
                outcomes(client, Member.settings(protocol, "bootstrap.servers", proxy.bootstrapServers()), consumer -> {
                    consumer.subscribe(TOPICS);
                    Client.pollValues(consumer, 1);
                    consumer.commitSync();
                }));
    }

    @Test
    void forACommitThatIsStillPendingAtClose() {
        proxy.setReachable(false);
        expectSame(client -> {
            List<String> outcomes = new ArrayList<>();
            Consumer<String, String> consumer =
                    client.open(Member.settings("consumer", "bootstrap.servers", proxy.bootstrapServers()));
            consumer.assign(List.of(PARTITION));
            consumer.commitAsync(OFFSETS, (offsets, error) -> outcomes.add(describe(error)));
            consumer.close(CloseOptions.timeout(Duration.ofSeconds(1)));
            assertThat(outcomes).as("callbacks of %s", client).hasSize(1);
            return outcomes;
        });
    }

    private void subscribeAndPoll(Consumer<String, String> consumer) {
        consumer.subscribe(TOPICS);
        Client.pollUntil(consumer, records -> false);
    }

    /** The calls are made one after the other on one consumer, and each must throw. */
    private static void expectSame(Map<String, Object> settings, Call... calls) {
        expectSame(client -> outcomes(client, settings, calls));
    }

    private static void expectSame(Function<Client, Object> outcome) {
        assertThat(outcome.apply(Client.PENSTOCK)).isEqualTo(outcome.apply(Client.KAFKA));
    }

    private static Map<Integer, String> outcomes(Client client, Map<String, Object> settings, Call... calls) {
        Map<Integer, String> outcomes = new LinkedHashMap<>();
        try (Consumer<String, String> consumer = client.open(settings)) {
            for (Call call : calls) {
                outcomes.put(outcomes.size(), describe(catchThrowable(() -> call.on(consumer))));
            }
        }
        return outcomes;
    }

    /** One text holds the time that has passed, which differs from run to run. */
    private static String describe(Throwable error) {
        assertThat(error).isInstanceOf(RuntimeException.class);
        return error.toString().replaceAll("in \\d+ms", "in some ms");
    }
}
