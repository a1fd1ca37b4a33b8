package io.penstock.autoconfigure;

import static io.penstock.autoconfigure.Idle.assertRefusal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.annotation.ConsumerListener;
import io.penstock.container.ListenerConfigurationException;
import io.penstock.container.ListenerDefinition;
import io.penstock.container.ListenerRegistry;
import java.util.Map;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** Two listeners of one process in one group. Each reads what the properties a.* or b.* say. */
class SharedGroupsTest {

    private static final String[] BOTH_NAME_IT = {"a.group=shop", "penstock.listeners.email.group-id=shop"};

    static class Two {
        @ConsumerListener(
                id = "billing",
                topics = "${a.topics:}",
                topicPattern = "${a.pattern:}",
                partitions = "${a.partitions:}",
                groupId = "${a.group:}")
        void billing(String order) {}

        @ConsumerListener(
                id = "email",
                topics = "${b.topics:}",
                topicPattern = "${b.pattern:}",
                partitions = "${b.partitions:}")
        void email(String order) {}
    }

    private static ApplicationContextRunner reading(String billing, String email) {
        return Idle.APP.withBean(Two.class).withPropertyValues("penstock.group-id=shop", "a." + billing, "b." + email);
    }

    private static void assertStarts(ApplicationContextRunner app) {
        app.run(context ->
                assertThat(context.getBean(ListenerRegistry.class).containers()).hasSize(2));
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " ~ ", textBlock = """
            topics=orders ~ topics=orders ~ orders
            topics=a,orders ~ topics=orders,b ~ orders
            topics=orders-eu ~ pattern=orders-.* ~ orders-eu
            pattern=orders-.* ~ topics=orders-eu ~ orders-eu
            pattern=orders-.* ~ pattern=orders-.* ~ orders-
            pattern=orders.* ~ pattern=.*-eu ~ orders-eu
            pattern=.* ~ pattern=(?i)ORDERS\\.\\d{8} ~ ORDERS.
            pattern=(orders|refunds)-eu ~ pattern=refunds-(us|eu) ~ refunds-eu
            pattern=[a-z]+\\.[a-z]+\\.orders\\.v\\d+ ~ pattern=.*\\.orders\\..* ~ .orders.v
            pattern=tenant-[0-9a-f]{8}-orders ~ pattern=tenant-.*-(orders|refunds) ~ -orders
            """)
    void thoseThatWouldSplitATopicAreRefusedUnlessEachNamesTheGroup(String billing, String email, String topic) {
        ApplicationContextRunner app = reading(billing, email);
        assertRefusal(app)
                .contains("Listener 'email'", "listener 'billing'", "group 'shop' (from penstock)", topic)
                .contains("penstock.listeners.billing.group-id", "penstock.listeners.email.group-id");
        assertRefusal(app.withPropertyValues("a.group=shop")).contains("only a part of its records");
        assertStarts(app.withPropertyValues(BOTH_NAME_IT));
        assertStarts(app.withPropertyValues("a.group=billing"));
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " ~ ", textBlock = """
            topics=orders ~ topics=refunds
            topics=orders ~ pattern=orders-.*
            pattern=orders-.* ~ pattern=refunds-.*
            pattern=.*-eu ~ pattern=.*-us
            pattern=orders-\\d+ ~ pattern=orders-[a-z]+
            partitions=orders:0-1 ~ partitions=orders:2-3
            """)
    void thoseThatReadDifferentThingsMayShareAGroup(String billing, String email) {
        assertStarts(reading(billing, email));
    }

    @Test
    void aPatternThatLeavesOutItsDeadLettersSharesNothingWithTheirReader() {
        ApplicationContextRunner app = reading("pattern=orders.*", "topics=orders-dlt");
        assertRefusal(app).contains("'orders-dlt'");
        assertStarts(app.withPropertyValues("penstock.listeners.billing.on-failure=dead-letter"));
    }

    @Test
    void aGroupOfTheSameNameOnAnotherClusterIsAnotherGroup() {
        ApplicationContextRunner app =
                reading("topics=orders", "topics=orders").withPropertyValues("penstock.bootstrap-servers=a:1,b:1");
        assertStarts(app.withPropertyValues("penstock.listeners.email.bootstrap-servers=c:1"));
        assertRefusal(app.withPropertyValues("penstock.listeners.email.bootstrap-servers=c:1,PLAINTEXT://B:1"))
                .contains("only a part of its records");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            partitions=orders:0-1 | partitions=orders:1-2 | partition orders-1, so each would overwrite
            partitions=orders:0   | topics=orders         | brokers refuse the commits
            topics=refunds        | partitions=orders:0   | brokers refuse the commits
            """)
    void thoseThatWouldSpoilEachOthersCommitsMustNotStartTogether(String billing, String email, String harm) {
        ApplicationContextRunner app = reading(billing, email);
        assertRefusal(app).contains("'email'", "'billing'", harm);
        assertStarts(app.withPropertyValues(BOTH_NAME_IT));
        assertRefusal(app.withPropertyValues(BOTH_NAME_IT).withPropertyValues("penstock.auto-startup=true"))
                .contains(harm);
    }

    @ParameterizedTest
    @ValueSource(strings = {"127.0.0.1", "[::1]", "[0:0:0:0:0:0:0:1]", "PLAINTEXT://LOCALHOST"})
    void everySpellingOfLoopbackIsOneMachine(String host) {
        ApplicationContextRunner app =
                reading("topics=orders", "topics=orders").withPropertyValues("penstock.bootstrap-servers=localhost:1");
        String own = "penstock.listeners.email.bootstrap-servers=" + host;
        assertRefusal(app.withPropertyValues(own + ":1")).contains("only a part of its records");
        assertStarts(app.withPropertyValues(own + ":2"));
    }

    /** The reason for refusing a listener with partitions beside a member, seen with Kafka's own consumer. */
    @Test
    void aBrokerRefusesANonMembersCommitEvenForAnotherTopic() {
        try (Running app = new Running()) {
            TopicPartition other = new TopicPartition(app.kafka.createTopic(1), 0);
            app.with("a.topics", app.topic)
                    .with("b.topics", app.topic)
                    .with("penstock.listeners.email.group-id", app.group + "-email")
                    .start(Two.class)
                    .registry()
                    .awaitAssigned(Running.PATIENCE);
            Map<String, Object> keys = Map.of("bootstrap.servers", app.kafka.bootstrapServers(), "group.id", app.group);
            try (var outsider = new KafkaConsumer<>(keys, new StringDeserializer(), new StringDeserializer())) {
                assertThatThrownBy(() -> outsider.commitSync(Map.of(other, new OffsetAndMetadata(0))))
                        .isInstanceOf(CommitFailedException.class);
            }
        }
    }

    @Test
    void aListenerCreatedLaterIsRefusedUntilTheOtherIsRemoved() {
        ListenerDefinition later =
                ListenerDefinition.withId("later").topics("orders").handler(String.class, order -> {});
        reading("topics=orders", "topics=refunds").run(context -> {
            ListenerRegistry registry = context.getBean(ListenerRegistry.class);
            assertThatThrownBy(() -> registry.create(later))
                    .isInstanceOf(ListenerConfigurationException.class)
                    .hasMessageContainingAll("'later'", "'billing'", "'orders'");
            assertThat(registry.find("later")).isEmpty();

            registry.remove("billing").join();
            assertThat(registry.create(later).groupId()).isEqualTo("shop");
        });
    }
}
