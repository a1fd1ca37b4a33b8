package io.penstock.autoconfigure;

import static io.penstock.autoconfigure.Idle.settings;
import static io.penstock.autoconfigure.Idle.withYaml;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.annotation.ConsumerListener;
import io.penstock.annotation.Key;
import io.penstock.container.ListenerDefinition;
import io.penstock.container.ListenerRegistry;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** A setting that has no effect where it is written is named at start-up, with the fix. */
@ExtendWith(OutputCaptureExtension.class)
class UnusedSettingsTest {

    private static final ApplicationContextRunner SHOP = Idle.SHOP.withPropertyValues("penstock.group-id=shop");
    private static final String OWN = "penstock.listeners.orders.";

    static class Batches {
        @ConsumerListener(id = "batches", topics = "batches")
        void on(List<String> values) {}
    }

    static class Keys {
        @ConsumerListener(id = "keys", topics = "keys")
        void on(@Key String key) {}
    }

    static class TwoPartitions {
        @ConsumerListener(id = "orders", partitions = "orders:0-1", groupId = "manual")
        void on(String value) {}
    }

    private static void start(ApplicationContextRunner app, String prefix, String settings) {
        app.withPropertyValues(
                        Stream.of(settings.split(" ")).map(prefix::concat).toArray(String[]::new))
                .run(context -> assertThat(context).hasNotFailed());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            workers=64                                                  | dispatch=poll-then-thread-pool | dispatch to poll-then-thread-pool
            workers=16                                                  | dispatch=poll-then-thread-pool | dispatch to poll-then-thread-pool
            ordering=none                                               | dispatch=poll-then-thread-pool | dispatch to poll-then-thread-pool
            retry.max-attempts=2                                        | on-failure=stop                | on-failure to dead-letter, skip or stop
            retry.multiplier=3 retry.initial-delay=5m                   | retry.max-delay=1h             | retry.max-delay to a longer one
            circuit-breaker.give-up-interval=1s                         | on-failure=skip                | on-failure to dead-letter or skip
            circuit-breaker.give-up-interval=1s on-failure=stop         | on-failure=dead-letter         | on-failure to dead-letter or skip
            circuit-breaker.threshold=9 circuit-breaker.enabled=false   | circuit-breaker.enabled=true   | circuit-breaker.enabled to true
            circuit-breaker.outage-on=java.io.IOException circuit-breaker.enabled=false | circuit-breaker.enabled=true | circuit-breaker.enabled to true
            dead-letter.topic=bad                                       | on-failure=dead-letter         | on-failure to dead-letter
            dead-letter.topic=bad on-failure=skip                       | on-failure=retry               | on-failure to dead-letter
            """)
    void isNamedWithAFixThatSilencesTheWarning(String written, String fixed, String fix, CapturedOutput output) {
        String name = written.replaceFirst("=.*", "");
        start(SHOP, OWN, written + " " + fixed);
        start(SHOP, "penstock.", written + " " + fixed);
        assertThat(output).doesNotContain("WARN");

        start(SHOP, OWN, written);
        assertThat(output)
                .containsPattern("Listener 'orders': " + OWN + name + " .*has no effect: ")
                .contains("Set " + OWN + fix);

        start(SHOP, "penstock.", written);
        assertThat(output)
                .containsPattern("penstock." + name + " .*has no effect on any listener")
                .contains("Set penstock." + fix);
    }

    @Test
    void theWarningHasTheFileAndLine(CapturedOutput output) {
        settings(withYaml(SHOP, "penstock.listeners.orders:\n  workers: 64"), "orders");
        assertThat(output).containsPattern("penstock.listeners.orders.workers .* 2:12\\) has no effect");
    }

    @Test
    void aSharedSettingThatServesOneListenerIsFine(CapturedOutput output) {
        start(
                SHOP.withBean(Batches.class),
                "penstock.",
                "workers=8 listeners.orders.dispatch=poll-then-thread-pool batch.max-size=5 batch.max-wait=1s"
                        + " retry.max-attempts=2 listeners.batches.on-failure=skip");
        assertThat(output).doesNotContain("WARN");
    }

    @Test
    void theBreakerAndTheWaitsServeEndlessRetriesToo(CapturedOutput output) {
        start(
                SHOP,
                OWN,
                "circuit-breaker.threshold=2 circuit-breaker.outage-on=java.io.IOException retry.initial-delay=1s"
                        + " retry.multiplier=3 retry.max-delay=1m retry.never-on=java.lang.Error");
        assertThat(output).doesNotContain("WARN");
    }

    @Test
    void aSharedSettingThatEveryListenerOverridesIsNamed(CapturedOutput output) {
        start(SHOP, "penstock.", "consumers=4 listeners.orders.consumers=2");
        assertThat(output).doesNotContain("WARN");
        start(SHOP, "penstock.", "consumers=4 listeners.orders.consumers=2 listeners.audit-log-on.consumers=3");
        assertThat(output).containsPattern("penstock.consumers .*has no effect on any listener.*takes its place");
    }

    @Test
    void soIsOneThatTheAnnotationOrServersOfItsOwnKeepFromTheOnlyListener(CapturedOutput output) {
        start(
                Idle.APP.withBean(TwoPartitions.class),
                "penstock.",
                "group-id=shop ssl.bundle=kafka listeners.orders.bootstrap-servers=other:1");
        assertThat(output)
                .containsPattern("penstock.group-id .*has no effect.*its groupId takes its place")
                .containsPattern("penstock.ssl.bundle .*has no effect.*inherits no credentials");
    }

    @Test
    void aDeserializerNeedsAListenerThatTakesItsPart(CapturedOutput output) {
        ApplicationContextRunner app = SHOP.withBean(Keys.class);
        String both = "key-deserializer=%1$s value-deserializer=%1$s".formatted(StringDeserializer.class.getName());
        start(app, "penstock.", both);
        assertThat(output).doesNotContain("WARN");

        start(app, OWN, both);
        start(app, "penstock.listeners.keys.", both);
        assertThat(output)
                .containsPattern("orders.key-deserializer .*has no effect.*a @Key parameter")
                .containsPattern("keys.value-deserializer .*has no effect")
                .doesNotContain("orders.value-deserializer", "keys.key-deserializer");
    }

    @Test
    void batchSettingsNeedAList(CapturedOutput output) {
        start(SHOP, OWN, "batch.max-size=5 batch.max-wait=1s");
        assertThat(output)
                .containsPattern("batch.max-size .*has no effect.*a List parameter")
                .containsPattern("batch.max-wait .*has no effect.*a List parameter");
    }

    @Test
    void aPolicyBeanTakesThePlaceOfTheFailureSettings(CapturedOutput output) {
        ApplicationContextRunner app = SHOP.withBean(Failures.class);
        start(app, OWN, "on-failure=skip retry.max-attempts=2");
        start(app, OWN, "dead-letter.topic=bad circuit-breaker.give-up-interval=1s retry.never-on=java.lang.Error");
        assertThat(output).doesNotContain("WARN");

        start(app, "penstock.", "on-failure=skip retry.max-attempts=2");
        assertThat(output)
                .containsPattern("penstock.on-failure .*has no effect.*a FailurePolicy bean")
                .containsPattern("penstock.retry.max-attempts .*has no effect.*a FailurePolicy bean");
    }

    @Test
    void namedPartitionsLimitConsumersAndNeedNoMembership(CapturedOutput output) {
        ApplicationContextRunner app = Idle.APP.withBean(TwoPartitions.class);
        start(app, OWN, "consumers=2");
        assertThat(output).doesNotContain("WARN");
        start(app, OWN, "consumers=3 properties.group.instance.id=a");
        assertThat(output).contains("names fewer partitions", "group.instance.id from", "joins no group");
    }

    @Test
    void observationsNeedAnObserver(CapturedOutput output) {
        start(SHOP, OWN, "observation-enabled=false");
        assertThat(output).doesNotContain("WARN");
        start(SHOP, OWN, "observation-enabled=true");
        assertThat(output).containsPattern("observation-enabled .*has no effect");
    }

    @Test
    void aListenerCreatedLaterIsCheckedToo(CapturedOutput output) {
        SHOP.run(context -> context.getBean(ListenerRegistry.class)
                .create(ListenerDefinition.withId("later")
                        .topics("later")
                        .setting("workers", 4)
                        .handler(String.class, value -> {})));
        assertThat(output).contains("Listener 'later': workers has no effect", "penstock.listeners.later.dispatch");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            penstock.properties.sasl.jaas.config=s3cret                                                    | sasl.jaas.config from penstock (security.protocol is PLAINTEXT; set it to SASL_SSL
            spring.kafka.ssl.bundle=kafka                                                                  | ssl.bundle from spring.kafka (security.protocol is PLAINTEXT; set it to SSL
            penstock.properties.ssl.key.password=s3cret penstock.properties.security.protocol=SASL_PLAINTEXT | set it to SASL_SSL to encrypt
            penstock.properties.client.rack=s3cret${RACK}                                                  | client.rack from penstock (it holds a ${...} placeholder that has no value
            penstock.properties.max.poll.records=5                                                         | max.poll.records from penstock (it only limits a batch
            """)
    void kafkasKeysAreNamedToo(String written, String warning, CapturedOutput output) {
        start(SHOP, "", written);
        assertThat(output).contains(warning).doesNotContain("s3cret");
    }

    @Test
    void productionsLoginIsNotNamedUnderATestsBroker(CapturedOutput output) {
        start(SHOP, "", "penstock.properties.sasl.jaas.config=s3cret spring.embedded.kafka.brokers=embedded:1");
        assertThat(output).doesNotContain("WARN");
    }
}
