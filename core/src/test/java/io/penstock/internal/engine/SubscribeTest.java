package io.penstock.internal.engine;

import static io.penstock.internal.engine.ScriptedEngine.P0;
import static io.penstock.internal.engine.ScriptedEngine.TOPIC;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.internal.subscription.Subscription;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.InvalidGroupIdException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SubscribeTest {

    private static final Subscription ORDERS = Subscription.topics(List.of(TOPIC));

    @Test
    void needsAGroupId() {
        assertThatThrownBy(() -> new ScriptedEngine(Map.of()).subscribe(ORDERS))
                .isInstanceOf(InvalidGroupIdException.class)
                .hasMessageContaining("group.id");
    }

    @Test
    void refusesNullAndBlankTopics() {
        assertThatThrownBy(() -> Subscription.topics(null)).isInstanceOf(IllegalArgumentException.class);
        assertThatThrownBy(() -> Subscription.topics(Arrays.asList("a", null))).hasMessageContaining("null or empty");
        assertThatThrownBy(() -> Subscription.topics(List.of(" "))).hasMessageContaining("null or empty");
    }

    @Test
    void needsAnAssignor() {
        ScriptedEngine engine = new ScriptedEngine(Map.of("group.id", "g", "partition.assignment.strategy", ""));
        assertThatThrownBy(() -> engine.subscribe(ORDERS)).hasMessageContaining("partition.assignment.strategy");
    }

    @Test
    void kindsExcludeEachOtherUntilAnEmptyCollectionUnsubscribes() {
        ScriptedEngine engine = new ScriptedEngine(Map.of("group.id", "g")).subscribe(ORDERS);
        Subscription byHand = Subscription.manual(List.of(P0));
        assertThatThrownBy(() -> engine.subscribe(byHand)).isInstanceOf(IllegalStateException.class);

        engine.subscribe(Subscription.topics(List.of())).subscribe(byHand);

        assertThat(engine.steps.subscriptions.assignment()).containsExactly(P0);
    }

    @Test
    void aPatternMustMatchTheWholeName() {
        ScriptedEngine engine = new ScriptedEngine(Map.of("group.id", "g"));
        engine.subscribe(Subscription.matching(Pattern.compile("ord")));
        assertThat(engine.steps.subscriptions.topics()).isEmpty();
        engine.subscribe(Subscription.matching(Pattern.compile("ord.*")));
        assertThat(engine.steps.subscriptions.topics()).containsExactly(TOPIC);
    }

    @ParameterizedTest
    @ValueSource(strings = {"nohost", "host:port", "host:99999", "host:99999999999", "user:hunter2@host"})
    void namesABootstrapServerThatIsNoAddress(String server) {
        assertThatThrownBy(() -> new ScriptedEngine(Map.of("bootstrap.servers", server)))
                .isInstanceOf(ConfigException.class)
                .hasMessageContaining("host:port")
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void aTopicThatComesToMatchLaterIsReadWhole() {
        ScriptedEngine engine = new ScriptedEngine(Map.of("group.id", "g"));
        engine.omitted = true;
        engine.subscribe(Subscription.matching(Pattern.compile("ord.*")));
        engine.omitted = false;
        engine.refreshMetadata();

        assertThat(engine.steps.metadata.view().isNew(P0)).isTrue();
    }

    @Test
    void anotherClusterIsFatal() {
        ScriptedEngine engine = new ScriptedEngine(Map.of("group.id", "g")).subscribe(ORDERS);
        engine.clusterId = "other";
        assertThatThrownBy(engine::refreshMetadata).hasMessageContaining("cluster other");
    }
}
