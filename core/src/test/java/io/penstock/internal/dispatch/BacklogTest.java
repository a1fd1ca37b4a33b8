package io.penstock.internal.dispatch;

import static org.awaitility.Awaitility.await;

import io.penstock.internal.dispatch.runtime.ListenerRuntimes;
import io.penstock.internal.subscription.Subscription;
import io.penstock.listener.Dispatch;
import io.penstock.testkit.ChildJvm;
import io.penstock.testkit.KafkaCluster;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.LongAdder;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("long")
class BacklogTest {

    private static final int PARTITIONS = 48;
    private static final int RECORD_BYTES = 2048;
    private static final int RECORDS_PER_BATCH = 500;
    private static final int BATCHES_PER_PARTITION = 44;
    private static final long RECORDS = (long) PARTITIONS * BATCHES_PER_PARTITION * RECORDS_PER_BATCH;

    @Test
    void twoGigabytesOfCompressedBacklogPassThroughASmallHeapWithBlockedWorkers() {
        KafkaCluster kafka = KafkaCluster.shared();
        String topic = kafka.createTopic(PARTITIONS);
        byte[] zeros = new byte[RECORD_BYTES];
        try (Producer<byte[], byte[]> producer =
                kafka.newProducer(Map.of("compression.type", "zstd", "batch.size", 1 << 20, "linger.ms", 60_000))) {
            for (int batch = 0; batch < PARTITIONS * BATCHES_PER_PARTITION; batch++) {
                for (int i = 0; i < RECORDS_PER_BATCH; i++) {
                    producer.send(new ProducerRecord<>(topic, batch % PARTITIONS, new byte[] {(byte) i}, zeros));
                }
                producer.flush();
            }
        }

        for (Dispatch dispatch : Dispatch.values()) {
            try (ChildJvm application = ChildJvm.start(
                    System.getProperty("java.class.path"),
                    List.of("-Xmx192m", "-XX:+ExitOnOutOfMemoryError"),
                    Application.class.getName(),
                    List.of(kafka.bootstrapServers(), topic, dispatch.name()))) {
                application.awaitOutput("read " + RECORDS * RECORD_BYTES + " bytes");
            }
        }
    }

    static final class Application {

        public static void main(String[] args) throws InterruptedException {
            CountDownLatch gate = new CountDownLatch(1);
            LongAdder bytes = new LongAdder();
            DispatchSettings defaults = DispatchSettings.builder(
                            "backlog", args[1] + args[2], Subscription.topics(List.of(args[1])))
                    .properties(Map.of("bootstrap.servers", args[0]))
                    .dispatch(Dispatch.valueOf(args[2]))
                    .build();
            ListenerRuntime listener = ListenerRuntimes.create(
                    defaults,
                    call -> {
                        gate.await();
                        bytes.add(call.block(0).value(call.index(0)).length);
                        return null;
                    },
                    DispatchHooks.NONE);
            listener.start();
            await().atMost(Duration.ofMinutes(1))
                    .until(() ->
                            listener.status().busyWorkers() == listener.status().workers());
            // Time for the buffer to overflow, if it could.
            Thread.sleep(3000);
            gate.countDown();
            listener.awaitCaughtUp(Duration.ofMinutes(2)).join();
            System.out.println("read " + bytes + " bytes");
        }
    }
}
