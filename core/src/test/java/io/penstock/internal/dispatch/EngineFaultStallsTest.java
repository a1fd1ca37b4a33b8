package io.penstock.internal.dispatch;

import static org.apache.kafka.common.protocol.ApiKeys.FETCH;
import static org.apache.kafka.common.protocol.ApiKeys.LIST_OFFSETS;
import static org.apache.kafka.common.protocol.ApiKeys.METADATA;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.testkit.Fault;
import io.penstock.testkit.KafkaProxy;
import java.time.Duration;
import java.util.Map;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Whatever keeps the engine from reading shows as a stall with a cause, which ends with it. */
@Tag("long")
class EngineFaultStallsTest extends ListenerFixture {

    @AutoClose
    private final KafkaProxy proxy = kafka.proxy();

    @BeforeEach
    void sendTen() {
        createTopic(1);
        send(0, 0, 10);
    }

    @Test
    void fetchesThatBringNeitherRecordsNorAnError() {
        Fault silent = proxy.on(FETCH)
                .rewrite(
                        FetchResponseData.class,
                        response -> response.responses().clear());
        ListenerRuntime listener = startThroughProxy();

        awaitStall(listener, "its leader has records from offset 0 on, but fetches bring none");
        assertThat(listener.status().partitions().get(0).lag()).isEqualTo(10);
        expectRecovery(listener, silent);
    }

    @Test
    void aLeaderThatNamesNoOffsetToStartFrom() {
        Fault refused = proxy.on(LIST_OFFSETS).refuse(Errors.KAFKA_STORAGE_ERROR);
        ListenerRuntime listener = startThroughProxy();

        awaitStall(listener, "the offset to start from is not known (The leader of " + partition(0));
        expectRecovery(listener, refused);
    }

    @Test
    void aLeaderThatAnswersNothingAboutItsLog() {
        kafka.commit(group, partition(0), 0);
        Fault fetches = proxy.on(FETCH).hold();
        Fault ends = proxy.on(LIST_OFFSETS).refuse(Errors.NOT_LEADER_OR_FOLLOWER);
        ListenerRuntime listener = startThroughProxy();

        awaitStall(listener, "its leader does not say where the log ends");
        ends.close();
        expectRecovery(listener, fetches);
    }

    @Test
    void aTopicThatTheBrokersRefuse() {
        Fault refused = proxy.on(METADATA)
                .rewrite(
                        MetadataResponseData.class,
                        response -> response.topics()
                                .forEach(each -> each.setErrorCode(Errors.TOPIC_AUTHORIZATION_FAILED.code())));
        ListenerRuntime listener = startThroughProxy();

        awaitStall(listener, "the brokers refuse it with TopicAuthorizationException");
        expectRecovery(listener, refused);
    }

    private ListenerRuntime startThroughProxy() {
        return start(
                settings(Mode.OWN_THREAD)
                        .properties(Map.of("bootstrap.servers", proxy.bootstrapServers()))
                        .stallTimeout(Duration.ofSeconds(2)),
                recording());
    }

    private void awaitStall(ListenerRuntime listener, String cause) {
        eventually().untilAsserted(() -> {
            ListenerStatus status = listener.status();
            assertThat(status.problems()).anyMatch(problem -> problem.contains("stands still: " + cause));
            assertThat(status.stalled()).isTrue();
        });
    }

    private void expectRecovery(ListenerRuntime listener, Fault fault) {
        fault.close();
        awaitHandled(10);
        eventually().until(() -> !listener.status().stalled());
    }
}
