package io.penstock.internal.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.internal.subscription.Subscription;
import io.penstock.listener.OnFailure;
import io.penstock.testkit.Fault;
import io.penstock.testkit.KafkaCluster;
import io.penstock.testkit.KafkaProxy;
import io.penstock.testkit.SecuredKafka;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.NameCallback;
import javax.security.auth.callback.PasswordCallback;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.security.auth.AuthenticateCallbackHandler;
import org.apache.kafka.common.security.auth.SecurityProtocol;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Sending a dead letter takes nothing that reading its record did not, and heals as quickly. */
class DeadLetterNeedsTest extends ListenerFixture {

    @Test
    void aLetterOfUsualSizeIsNotCompressed() {
        createTopic(1);
        createDeadLetterTopic();
        send(0, 0, 1);
        catchUp(startFailing(kafka.bootstrapServers(), Map.of()));
        AtomicInteger storedBytes = new AtomicInteger();

        try (KafkaProxy proxy = kafka.proxy()) {
            proxy.on(ApiKeys.FETCH)
                    .rewrite(
                            FetchResponseData.class,
                            response -> response.responses().stream()
                                    .flatMap(answer -> answer.partitions().stream())
                                    .forEach(partition -> storedBytes.accumulateAndGet(
                                            partition.records().sizeInBytes(), Math::max)));
            start(
                    Mode.OWN_THREAD.settings(
                            proxy.bootstrapServers(), group, Subscription.topics(List.of(topic + "-dlt"))),
                    recording());
            awaitHandled(1);
            stopListeners();
        }

        int headerBytes = Arrays.stream(deadLetters().get(0).headers().toArray())
                .mapToInt(header -> header.key().length() + header.value().length)
                .sum();
        assertThat(storedBytes.get()).isGreaterThan(headerBytes);
    }

    /** gzip finds repeats only within 32 KB, so the second value fits its topics with zstd alone. */
    @ParameterizedTest
    @ValueSource(ints = {100, 50_000})
    void aRecordThatFitsOnlyCompressedGetsItsLetter(int repeatedBytes) {
        Map<String, String> limit = Map.of("max.message.bytes", "200000");
        topic = kafka.createTopic(1, limit);
        kafka.createTopic(new NewTopic(topic + "-dlt", 1, (short) 1).configs(limit));
        byte[] piece = new byte[repeatedBytes];
        new Random(1).nextBytes(piece);
        byte[] value = new byte[500_000];
        for (int i = 0; i < value.length; i++) {
            value[i] = piece[i % piece.length];
        }
        try (Producer<byte[], byte[]> producer = kafka.newProducer(Map.of("compression.type", "zstd"))) {
            producer.send(new ProducerRecord<>(topic, value));
        }

        catchUp(startFailing(kafka.bootstrapServers(), Map.of()));

        assertThat(deadLetters()).extracting(ConsumerRecord::value).containsExactly(value);
    }

    @Test
    void aProducerThatWasRefusedItsIdIsReplaced() {
        createTopic(1);
        createDeadLetterTopic();
        send(0, 0, 1);
        try (KafkaProxy proxy = kafka.proxy()) {
            Fault refusal = proxy.on(ApiKeys.INIT_PRODUCER_ID)
                    .times(1)
                    .rewrite(
                            InitProducerIdResponseData.class,
                            answer -> answer.setErrorCode(Errors.UNKNOWN_SERVER_ERROR.code()));

            catchUp(startFailing(proxy.bootstrapServers(), Map.of()));
            stopListeners();

            assertThat(refusal.hits()).isOne();
        }
        assertThat(deadLetters()).hasSize(1);
    }

    /** Gives the wrong password, for a while, to the producer's connections from the chosen one on. */
    public static final class FlakyPassword implements AuthenticateCallbackHandler {

        static final AtomicInteger GOOD_LOGINS_LEFT = new AtomicInteger();
        static final AtomicBoolean REFUSING = new AtomicBoolean();

        @Override
        public void handle(Callback[] callbacks) {
            for (Callback callback : callbacks) {
                if (callback instanceof NameCallback name) {
                    name.setName(SecuredKafka.USER);
                } else if (callback instanceof PasswordCallback password) {
                    boolean wrong = Thread.currentThread().getName().startsWith("kafka-producer")
                            && GOOD_LOGINS_LEFT.getAndDecrement() <= 0
                            && REFUSING.get();
                    password.setPassword((wrong ? "wrong" : SecuredKafka.PASSWORD).toCharArray());
                }
            }
        }

        @Override
        public void configure(Map<String, ?> configs, String mechanism, List<AppConfigurationEntry> entries) {}

        @Override
        public void close() {}
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void lettersResumeOnceLoginsDo(int goodLogins) {
        SecuredKafka secured = SecuredKafka.shared();
        TopicPartition letters = prepare(secured.cluster());
        FlakyPassword.GOOD_LOGINS_LEFT.set(goodLogins);
        FlakyPassword.REFUSING.set(true);
        Map<String, Object> login = login(secured);
        login.put("sasl.client.callback.handler.class", FlakyPassword.class);

        ListenerRuntime listener = startFailing((String) login.get("bootstrap.servers"), login);
        awaitProblem(listener, "Authentication");
        FlakyPassword.REFUSING.set(false);

        catchUp(listener);
        assertThat(secured.cluster().endOffset(letters)).isOne();
    }

    @Test
    void lettersResumeOnceTheirTopicIsPermitted() {
        SecuredKafka secured = SecuredKafka.shared();
        TopicPartition letters = prepare(secured.cluster());
        secured.deny(ResourceType.TOPIC, letters.topic());
        Map<String, Object> login = login(secured);

        ListenerRuntime listener = startFailing((String) login.get("bootstrap.servers"), login);
        awaitProblem(listener, "TopicAuthorizationException");
        secured.allow(ResourceType.TOPIC, letters.topic());

        catchUp(listener);
        assertThat(secured.cluster().endOffset(letters)).isOne();
    }

    @Test
    @Tag("long")
    void aBrokerCreatesTheTopicOnlyIfTheListenerAllowsIt() throws Exception {
        try (KafkaCluster creating = KafkaCluster.builder()
                .config("auto.create.topics.enable", "true")
                .start()) {
            topic = creating.createTopic(1);
            creating.send(topic, "key", "value");

            ListenerRuntime strict = startFailing(creating.bootstrapServers(), Map.of());
            awaitProblem(strict, "The topic does not exist");
            strict.stop().join();
            assertThat(creating.admin().listTopics().names().get()).containsExactly(topic);

            catchUp(startFailing(creating.bootstrapServers(), Map.of("allow.auto.create.topics", true)));
            assertThat(DeadLetters.of(creating, topic)).hasSize(1);
            stopListeners();
        }
    }

    private TopicPartition prepare(KafkaCluster cluster) {
        topic = cluster.createTopic(1);
        cluster.send(topic, "key", "value");
        return new TopicPartition(cluster.createTopic(new NewTopic(topic + "-dlt", 1, (short) 1)), 0);
    }

    private static Map<String, Object> login(SecuredKafka secured) {
        return new HashMap<>(
                secured.password(SecurityProtocol.SASL_PLAINTEXT, "PLAIN", SecuredKafka.USER, SecuredKafka.PASSWORD));
    }

    private ListenerRuntime startFailing(String servers, Map<String, Object> properties) {
        DispatchSettings.Builder settings = Mode.OWN_THREAD
                .settings(servers, group, Subscription.topics(List.of(topic)))
                .onFailure(OnFailure.DEAD_LETTER)
                .properties(properties);
        return start(settings, call -> {
            throw new IOException("refused ".repeat(100));
        });
    }

    private static void awaitProblem(ListenerRuntime listener, String words) {
        eventually()
                .untilAsserted(() -> assertThat(listener.status().problems())
                        .anyMatch(problem -> problem.contains("dead letter") && problem.contains(words)));
    }
}
