package io.penstock.faults;

import static org.apache.kafka.common.security.auth.SecurityProtocol.SASL_PLAINTEXT;
import static org.apache.kafka.common.security.auth.SecurityProtocol.SASL_SSL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.penstock.testkit.Identity;
import io.penstock.testkit.KafkaCluster;
import io.penstock.testkit.Loopback;
import io.penstock.testkit.SecuredKafka;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.apache.kafka.common.errors.SaslAuthenticationException;
import org.apache.kafka.common.errors.SslAuthenticationException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.security.auth.SecurityProtocol;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** After each test, neither the log, at any level, nor any exception may hold a password, a key or a token. */
class SecurityTest extends ReadersFixture {
    private static final SecuredKafka SECURED = SecuredKafka.shared();
    private static final KafkaCluster KAFKA = SECURED.cluster();
    private static final Identity STRANGER = Identity.generate("stranger");
    private static final String WRONG_PASSWORD = "wrong-s3cret";
    private static final String IN_EVERY_PASSWORD = "s3cret";

    private final TopicPartition partition = new TopicPartition(KAFKA.createTopic(1), 0);
    private final List<Reader> members = new ArrayList<>();
    private final List<Throwable> thrown = new ArrayList<>();
    private CapturedLog log;

    static Stream<Named<Map<String, String>>> logins() {
        Map<String, String> pem = SECURED.mutualTls();
        pem.keySet().removeIf(key -> key.startsWith("ssl."));
        pem.putAll(Map.of(
                "ssl.truststore.type", "PEM",
                "ssl.truststore.certificates", SECURED.brokerIdentity().certificatePem(),
                "ssl.keystore.type", "PEM",
                "ssl.keystore.certificate.chain", SECURED.clientIdentity().certificatePem(),
                "ssl.keystore.key", SECURED.clientIdentity().privateKeyPem()));
        return Stream.concat(
                Stream.of(
                        Named.of("TLS", SECURED.tls()),
                        Named.of("mutual TLS", SECURED.mutualTls()),
                        Named.of("mutual TLS from PEM", pem)),
                Stream.of(SASL_PLAINTEXT, SASL_SSL)
                        .flatMap(protocol -> Stream.of("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512")
                                .map(mechanism ->
                                        Named.of(mechanism + " over " + protocol, alice(protocol, mechanism)))));
    }

    @BeforeEach
    void captureLog() {
        KAFKA.sendNumbers(partition, 0, 10);
        log = new CapturedLog();
    }

    @AfterEach
    void findNoSecret() {
        closeReaders();
        log.close();
        StringWriter said = new StringWriter().append(log.text());
        members.forEach(member -> thrown.addAll(member.errors));
        thrown.forEach(error -> error.printStackTrace(new PrintWriter(said)));
        List<String> secrets = new ArrayList<>(List.of(
                IN_EVERY_PASSWORD,
                SECURED.clientIdentity().privateKeyPem().lines().toList().get(1)));
        TokenSource.ISSUED.forEach(token -> secrets.add(token.value()));
        assertThat(said.toString().lines().filter(line -> secrets.stream().anyMatch(line::contains)))
                .isEmpty();
    }

    @ParameterizedTest
    @MethodSource("logins")
    void readsAndCommits(Map<String, String> login) {
        // Enough for responses that span many TLS records.
        KAFKA.sendNumbers(partition, 10, 5_000);
        Reader reader = member(login);

        expectNumbers(reader, 0, 5_000);
        reader.consumer.commitSync();

        assertThat(KAFKA.committed(group, partition)).isEqualTo(5_000);
    }

    @ParameterizedTest
    @EnumSource(names = {"SASL_PLAINTEXT", "SASL_SSL"})
    void logsInWithTheApplicationsOwnTokenHandler(SecurityProtocol protocol) {
        Reader reader = member(token(protocol, SecuredKafka.SCOPE, Duration.ofHours(1)));

        expectNumbers(reader, 0, 10);
    }

    @Test
    @Tag("long")
    void authenticatesAgainOnLiveConnectionsAndOutlivesItsFirstToken() {
        List<Reader> readers = List.of(
                member(alice(SASL_PLAINTEXT, "PLAIN"), "group.id=" + group + "-plain", "client.id=plain"),
                member(alice(SASL_SSL, "SCRAM-SHA-256"), "group.id=" + group + "-scram", "client.id=scram"),
                member(token(SASL_SSL, SecuredKafka.SCOPE, Duration.ofSeconds(10)), "client.id=token"));
        readers.forEach(reader -> expectNumbers(reader, 0, 10));
        long end = TokenSource.ISSUED.get(TokenSource.ISSUED.size() - 1).lifetimeMs()
                + SecuredKafka.SESSION_LIFETIME.toMillis();

        for (int next = 10; System.currentTimeMillis() < end; next += 100) {
            KAFKA.sendNumbers(partition, next, next + 100);
            for (Reader reader : readers) {
                expectNumbers(reader, next, next + 100);
                reader.consumer.commitSync();
            }
        }

        assertThat(readers).allSatisfy(reader -> assertThat(reader.assigned).containsExactly(partition));
        List<String> renewals = log.text()
                .lines()
                .filter(line -> line.contains("Finished re-authentication"))
                .toList();
        for (String client : List.of("plain", "scram", "token")) {
            assertThat(renewals).anyMatch(line -> line.contains(client));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"PLAIN", "SCRAM-SHA-256"})
    void namesAWrongPassword(String mechanism) {
        Reader reader = member(SECURED.password(SASL_SSL, mechanism, SecuredKafka.USER, WRONG_PASSWORD));

        assertThat(firstError(reader))
                .isInstanceOf(SaslAuthenticationException.class)
                .hasMessageMatching("(?is).*invalid (username or password|credentials).*");
        assertThat(log.warnings()).containsPattern("SaslAuthenticationException");
    }

    @Test
    void namesARefusedToken() {
        Reader reader = member(token(SASL_SSL, "other", Duration.ofHours(1)));

        assertThat(firstError(reader))
                .isInstanceOf(SaslAuthenticationException.class)
                .hasMessageContaining("insufficient_scope");
    }

    @Test
    void keepsTryingWithBackOffUntilItsUserExists() throws Exception {
        long start = System.nanoTime();
        Reader reader = member(SECURED.password(SASL_PLAINTEXT, "SCRAM-SHA-256", group, SecuredKafka.PASSWORD));
        pollUntil(() -> reader.errors.size() >= 2);
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(800));

        ScramCredentialInfo credential = new ScramCredentialInfo(ScramMechanism.SCRAM_SHA_256, 4096);
        KAFKA.admin()
                .alterUserScramCredentials(
                        List.of(new UserScramCredentialUpsertion(group, credential, SecuredKafka.PASSWORD)))
                .all()
                .get();

        expectRecovery(reader, 0, 10);
    }

    @Test
    void refusesABrokerThatItDoesNotTrust() {
        Map<String, String> login = SECURED.tls();
        login.putAll(STRANGER.trustProperties());

        assertThat(firstError(member(login)))
                .isInstanceOf(SslAuthenticationException.class)
                .hasStackTraceContaining("PKIX");
        assertThat(log.warnings()).containsPattern("PKIX");
    }

    @Test
    void refusesACertificateForAnotherHost() {
        Map<String, String> login = SECURED.tls();
        login.put("bootstrap.servers", login.get("bootstrap.servers").replace(Loopback.HOST, "localhost"));

        assertThat(firstError(member(login)))
                .isInstanceOf(SslAuthenticationException.class)
                .hasStackTraceContaining("No name matching localhost");
    }

    @Test
    void saysSoWhenTheBrokerRefusesItsCertificate() {
        Map<String, String> login = SECURED.mutualTls();
        login.putAll(STRANGER.keyProperties());

        assertThat(firstError(member(login))).isInstanceOf(SslAuthenticationException.class);
        assertThat(log.warnings()).containsPattern("(bad_certificate|certificate_required)");
    }

    @ParameterizedTest
    @CsvSource({"PLAINTEXT, TLS", "PLAINTEXT, SASL_PLAINTEXT", "SSL, PLAINTEXT", "SSL, SASL_SSL"})
    void pointsAtTheProtocolWhenItDoesNotMatchTheListener(String protocol, String listener) {
        Reader reader = member(
                SECURED.tls(),
                "security.protocol=" + protocol,
                "bootstrap.servers=" + KAFKA.bootstrapServers(listener));

        pollUntil(() -> log.warnings().contains("security.protocol"));
        assertThat(reader.records).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"classic, TOPIC", "classic, GROUP", "consumer, TOPIC", "consumer, GROUP"})
    void namesWhatItMayNotReadAndGoesOnOnceItMay(String protocol, ResourceType type) {
        String name = type == ResourceType.TOPIC ? partition.topic() : group;
        SECURED.deny(type, name);
        Reader reader = member(alice(SASL_PLAINTEXT, "PLAIN"), "group.protocol=" + protocol);

        assertThat(firstError(reader))
                .isInstanceOf(
                        type == ResourceType.TOPIC
                                ? TopicAuthorizationException.class
                                : GroupAuthorizationException.class)
                .hasMessageContaining(name);

        SECURED.allow(type, name);
        expectRecovery(reader, 0, 10);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "org.apache.kafka.common.security.plain.PlainLoginModule required username=alice password=\"s3cret\"",
                "org.apache.kafka.common.security.plain.PlainLoginModule required username=alice password=my s3cret;",
                "org.apache.kafka.common.security.plain.PlainLoginModule required username=alice password=\"my\"s3cret\";",
                "org.apache.kafka.common.security.plain.PlainLoginModule s3cret;"
            })
    void refusesABrokenJaasLineWithoutQuotingIt(String jaas) {
        thrown.add(catchThrowable(() -> member(alice(SASL_PLAINTEXT, "PLAIN"), "sasl.jaas.config=" + jaas)));

        assertThat(thrown.get(0)).isInstanceOf(KafkaException.class).hasStackTraceContaining("sasl.jaas.config");
    }

    @Test
    void refusesAWrongStorePasswordAtOnce() {
        thrown.add(catchThrowable(() -> member(SECURED.mutualTls(), "ssl.keystore.password=" + WRONG_PASSWORD)));

        assertThat(thrown.get(0)).isInstanceOf(KafkaException.class).hasStackTraceContaining("password was incorrect");
    }

    private Reader member(Map<String, String> login, String... settings) {
        Reader reader = reader(login, settings).subscribe(partition.topic());
        members.add(reader);
        return reader;
    }

    private static Map<String, String> token(SecurityProtocol protocol, String scope, Duration lifetime) {
        Map<String, String> login = SECURED.bearerToken(protocol);
        login.putAll(TokenSource.settings(scope, lifetime));
        return login;
    }

    private static Map<String, String> alice(SecurityProtocol protocol, String mechanism) {
        return SECURED.password(protocol, mechanism, SecuredKafka.USER, SecuredKafka.PASSWORD);
    }
}
