package io.penstock.internal.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.listener.Dispatch;
import io.penstock.testkit.ChildJvm;
import io.penstock.testkit.KafkaCluster;
import io.penstock.testkit.SecuredKafka;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.security.auth.SecurityProtocol;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Listeners with default settings, in JVMs with as little direct memory as Spring Boot's container images give. */
@Tag("long")
class TightMemoryTest {

    private static final int MIB = 1 << 20;
    private static final Map<String, String> TAKES_HUGE_BATCHES = Map.of("max.message.bytes", "" + 64 * MIB);
    private static final List<String> CODECS = List.of("none", "none", "gzip", "snappy", "lz4", "zstd");

    private final KafkaCluster kafka = KafkaCluster.shared();
    private final Map<String, String> plaintext = Map.of("bootstrap.servers", kafka.bootstrapServers());

    @ParameterizedTest
    @EnumSource
    void fiftyListenersDrainTheirBacklogsAndThenHoldNoBuffers(Dispatch dispatch) {
        String topic = kafka.createTopic(CODECS.size());
        byte[] value = new byte[4096];
        for (int partition = 0; partition < CODECS.size(); partition++) {
            // Half of each value is noise, and the batches run from 1 MB down to 31 KB.
            System.arraycopy(noise(2048), 0, value, 0, 2048);
            TopicPartition to = new TopicPartition(topic, partition);
            send(kafka, to, CODECS.get(partition), 1_000_000 >> partition, 1000, value);
        }

        try (ChildJvm application = start("256m", plaintext, "drain", topic, dispatch.name(), "50")) {
            application.awaitOutput("all read " + 50L * CODECS.size() * 1000 * value.length + " bytes");
            application.awaitOutput("buffers released");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"PLAINTEXT", "SASL_PLAINTEXT", "SSL"})
    void aBatchLargerThanAllDirectMemoryArrivesWhole(SecurityProtocol protocol) {
        SecuredKafka secured = SecuredKafka.shared();
        Map<String, String> connection = switch (protocol) {
            case PLAINTEXT -> Map.of("bootstrap.servers", secured.cluster().bootstrapServers());
            case SSL -> secured.tls();
            default -> secured.password(protocol, "PLAIN", SecuredKafka.USER, SecuredKafka.PASSWORD);
        };
        TopicPartition partition = new TopicPartition(secured.cluster().createTopic(1, TAKES_HUGE_BATCHES), 0);
        send(secured.cluster(), partition, "none", MIB, 1, noise(12 * MIB));
        send(secured.cluster(), partition, "none", MIB / 2, 24 * 16, noise(MIB / 16));

        try (ChildJvm application = start("512m", connection, "drain", partition.topic(), "THREAD_PER_CONSUMER", "1")) {
            application.awaitOutput("all read " + 36 * MIB + " bytes");
        }
    }

    @ParameterizedTest
    @CsvSource({"14, 900000", "1, 7000000"})
    void largeLettersTakeTurnsAtTheDirectMemory(int listeners, int bytes) {
        TopicPartition partition = new TopicPartition(kafka.createTopic(1, TAKES_HUGE_BATCHES), 0);
        kafka.createTopic(new NewTopic(partition.topic() + "-dlt", 1, (short) 1).configs(TAKES_HUGE_BATCHES));
        IntStream.range(0, 3).forEach(i -> send(kafka, partition, "none", 1, 1, noise(bytes + 1000 * i)));

        try (ChildJvm application = start(
                "512m", plaintext, "reject", partition.topic(), "POLL_THEN_THREAD_POOL", String.valueOf(listeners))) {
            application.awaitOutput(3 * listeners + " letters stored");
            assertThat(application.output()).doesNotContain("OutOfMemoryError");
        }
    }

    @Test
    void aListenerOutlivesATimeWhenTheApplicationHoldsAllDirectMemory() {
        TopicPartition partition = new TopicPartition(kafka.createTopic(1), 0);
        send(kafka, partition, "none", MIB / 2, 32, noise(MIB / 16));

        try (ChildJvm application = start("256m", plaintext, "hoard", partition.topic(), "THREAD_PER_CONSUMER", "1")) {
            application.awaitOutput("all read " + 2 * MIB + " bytes");
            assertThat(application.output()).contains("problem: Direct memory is used up");
        }
    }

    @Test
    void batchesTooLargeForTheHeapHoldOnlyTheirPartitionsAndSayWhatTheyNeed() {
        String topic = kafka.createTopic(3, TAKES_HUGE_BATCHES);
        send(kafka, new TopicPartition(topic, 0), "zstd", 230 * MIB, 200, new byte[MIB - 100]);
        send(kafka, new TopicPartition(topic, 1), "none", MIB, 1, new byte[60 * MIB - 1000]);
        send(kafka, new TopicPartition(topic, 2), "none", MIB, 10, new byte[100]);

        try (ChildJvm application = start("192m", plaintext, "watch", topic, "POLL_THEN_THREAD_POOL", "1")) {
            application.awaitOutput("RUNNING, stalled [0, 1], read 1000 bytes");
            assertThat(application.output())
                    .containsPattern("problem: .*" + topic + "-0 at offset 0.* takes 200 MiB.* needs -Xmx915m")
                    .containsPattern("problem: .*" + topic + "-1 at offset 0.* takes 60 MiB.* needs -Xmx275m");

            send(kafka, new TopicPartition(topic, 2), "none", MIB, 10, new byte[100]);
            application.awaitOutput("RUNNING, stalled [0, 1], read 2000 bytes");
        }
    }

    private static ChildJvm start(String heap, Map<String, String> connection, String... arguments) {
        List<String> all = new ArrayList<>(List.of(arguments));
        connection.forEach((key, value) -> all.add(key + "=" + value));
        return ChildJvm.start(
                System.getProperty("java.class.path"),
                List.of(
                        "-Xmx" + heap,
                        "-XX:MaxDirectMemorySize=10M",
                        "-XX:+ExitOnOutOfMemoryError",
                        "-XX:TieredStopAtLevel=1"),
                TightMemoryApplication.class.getName(),
                all);
    }

    private static void send(
            KafkaCluster cluster, TopicPartition to, String codec, int batchBytes, int records, byte[] value) {
        Map<String, Object> settings = Map.of(
                "compression.type",
                codec,
                "batch.size",
                batchBytes,
                "linger.ms",
                60_000,
                "buffer.memory",
                256 * MIB,
                "max.request.size",
                64 * MIB,
                "max.in.flight.requests.per.connection",
                1);
        try (Producer<byte[], byte[]> producer = cluster.newProducer(settings)) {
            IntStream.range(0, records)
                    .forEach(i -> producer.send(
                            new ProducerRecord<>(to.topic(), to.partition(), new byte[] {(byte) i}, value)));
        }
    }

    private static byte[] noise(int bytes) {
        byte[] noise = new byte[bytes];
        new Random(bytes).nextBytes(noise);
        return noise;
    }
}
