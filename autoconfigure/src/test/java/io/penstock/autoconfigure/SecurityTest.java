package io.penstock.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.annotation.ConsumerListener;
import io.penstock.testkit.Identity;
import io.penstock.testkit.SecuredKafka;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.security.auth.SecurityProtocol;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.kafka.autoconfigure.KafkaAutoConfiguration;
import org.springframework.boot.kafka.autoconfigure.KafkaProperties;
import org.springframework.boot.ssl.DefaultSslBundleRegistry;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** Each way in which a Boot application says how to log in, against a broker that insists. */
@ExtendWith(OutputCaptureExtension.class)
class SecurityTest {

    private final SecuredKafka secured = SecuredKafka.shared();
    private final Running app = new Running(secured.cluster(), 1);

    @AfterEach
    void stopAndCheckTheLog(CapturedOutput output) {
        app.close();
        assertThat(output).doesNotContain(SecuredKafka.PASSWORD, Identity.PASSWORD);
    }

    static class Orders {
        final List<String> seen = new CopyOnWriteArrayList<>();

        @ConsumerListener(id = "orders", topics = "${topic}")
        void on(String value) {
            if (value.equals("bad")) {
                throw new IllegalArgumentException("Bad order");
            }
            seen.add(value);
        }
    }

    private void assertReads(Class<?>... more) {
        app.send("a").start(builder -> builder.sources(more), Orders.class).catchUp();
        assertThat(app.bean(Orders.class).seen).containsExactly("a");
    }

    private Running withPemBundle(Identity trusted) {
        return app.with("spring.ssl.bundle.pem.kafka.truststore.certificate", trusted.certificatePem())
                .with(
                        "spring.ssl.bundle.pem.kafka.keystore.certificate",
                        secured.clientIdentity().certificatePem())
                .with(
                        "spring.ssl.bundle.pem.kafka.keystore.private-key",
                        secured.clientIdentity().privateKeyPem());
    }

    @Test
    void aBundleAloneMeansTlsAndServesDeadLettersToo() {
        String letters = app.kafka.createTopic(1);
        withPemBundle(secured.brokerIdentity())
                .with(
                        "penstock.listeners.orders.bootstrap-servers",
                        secured.mutualTls().get("bootstrap.servers"))
                .with("penstock.listeners.orders.ssl.bundle", "kafka")
                .with("penstock.on-failure", "dead-letter")
                .with("penstock.dead-letter.topic", letters)
                .with("penstock.retry.never-on", IllegalArgumentException.class.getName())
                .send("bad");

        assertReads();
        assertThat(app.kafka.endOffset(new TopicPartition(letters, 0))).isEqualTo(1);
    }

    @Test
    void aBundleThatDoesNotTrustTheBrokerReadsNothingUntilItIsReloaded(CapturedOutput output) {
        withPemBundle(secured.clientIdentity())
                .with(
                        "spring.ssl.bundle.pem.right.truststore.certificate",
                        secured.brokerIdentity().certificatePem())
                .with("penstock.bootstrap-servers", secured.tls().get("bootstrap.servers"))
                .with("penstock.ssl.bundle", "kafka")
                .send("a")
                .start(Orders.class);
        Running.eventually().untilAsserted(() -> assertThat(output).containsPattern("PKIX|SSL handshake"));
        assertThat(app.bean(Orders.class).seen).isEmpty();

        var bundles = app.bean(DefaultSslBundleRegistry.class);
        bundles.updateBundle("kafka", bundles.getBundle("right"));

        assertThat(app.catchUp().bean(Orders.class).seen).containsExactly("a");
    }

    @Test
    void springKafkasStores() {
        app.with("spring.kafka.bootstrap-servers", secured.mutualTls().get("bootstrap.servers"))
                .with("spring.kafka.security.protocol", "SSL")
                .with(
                        "spring.kafka.ssl.trust-store-location",
                        secured.brokerIdentity().trustStore().toUri())
                .with("spring.kafka.ssl.trust-store-password", Identity.PASSWORD)
                .with(
                        "spring.kafka.consumer.ssl.key-store-location",
                        secured.clientIdentity().keyStore().toUri())
                .with("spring.kafka.consumer.ssl.key-store-password", Identity.PASSWORD);
        assertReads();
    }

    /** Adds a login to Boot's bean, as the starters of cloud providers do. */
    @ImportAutoConfiguration(KafkaAutoConfiguration.class)
    static class ProvidersStarter implements BeanPostProcessor {
        @Override
        public Object postProcessBeforeInitialization(Object bean, String name) {
            if (bean instanceof KafkaProperties properties) {
                Map<String, String> login = new HashMap<>(SecuredKafka.shared()
                        .password(SecurityProtocol.SASL_SSL, "PLAIN", SecuredKafka.USER, SecuredKafka.PASSWORD));
                properties.setBootstrapServers(List.of(login.get("bootstrap.servers")));
                login.keySet().removeIf(key -> key.startsWith("ssl."));
                properties.getConsumer().getProperties().putAll(login);
            }
            return bean;
        }
    }

    @Test
    void aLoginThatAPostProcessorAddsToBootsBean() {
        withPemBundle(secured.brokerIdentity()).with("spring.kafka.ssl.bundle", "kafka");
        assertReads(ProvidersStarter.class);
    }

    /** Boot's bean without the rest of its auto-configuration, which would install the login for this whole JVM. */
    @EnableConfigurationProperties(KafkaProperties.class)
    static class BootsBean {}

    @ParameterizedTest
    @ValueSource(classes = {Orders.class, BootsBean.class})
    void springKafkasJaasAndBundle(Class<?> beans) {
        String servers =
                secured.password(SecurityProtocol.SASL_SSL, "PLAIN", "", "").get("bootstrap.servers");
        withPemBundle(secured.brokerIdentity())
                .with("spring.kafka.bootstrap-servers", servers)
                .with("spring.kafka.security.protocol", "SASL_SSL")
                .with("spring.kafka.ssl.bundle", "kafka")
                .with("spring.kafka.properties.sasl.mechanism", "SCRAM-SHA-512")
                .with("spring.kafka.jaas.enabled", true)
                .with("spring.kafka.jaas.login-module", "org.apache.kafka.common.security.scram.ScramLoginModule")
                .with("spring.kafka.jaas.options.username", SecuredKafka.USER)
                .with("spring.kafka.jaas.options.password", SecuredKafka.PASSWORD)
                .with("spring.kafka.jaas.options.note", "a \"quoted\"; value\\");
        assertReads(beans);
    }
}
