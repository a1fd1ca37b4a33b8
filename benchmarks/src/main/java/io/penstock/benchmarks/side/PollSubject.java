package io.penstock.benchmarks.side;

import io.penstock.benchmarks.data.Checksum;
import io.penstock.benchmarks.plan.Side.Library;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** A plain poll loop over raw bytes. Its consumer belongs to the loop's thread. */
final class PollSubject implements Subject {

    private final Job job;
    private final ChecksumTotal tally;
    private volatile boolean running;
    private CompletableFuture<Void> loop = CompletableFuture.completedFuture(null);

    PollSubject(Job job, ChecksumTotal tally) {
        this.job = job;
        this.tally = tally;
    }

    @Override
    public void start() {
        running = true;
        loop = CompletableFuture.runAsync(this::poll, task -> new Thread(task, "poller").start())
                .whenComplete((done, error) -> {
                    if (error != null) {
                        SideMain.fail(error);
                    }
                });
    }

    @Override
    public void stop() {
        running = false;
        loop.join();
    }

    private void poll() {
        Map<String, Object> config = new HashMap<>(job.side().client());
        config.put("group.id", job.group());
        config.put("key.deserializer", ByteArrayDeserializer.class);
        config.put("value.deserializer", ByteArrayDeserializer.class);
        try (Consumer<byte[], byte[]> consumer = job.side().library() == Library.KAFKA_CONSUMER
                ? new KafkaConsumer<>(config)
                : new io.penstock.client.PenstockConsumer<>(config)) {
            consumer.subscribe(List.of(job.topic()));
            while (running) {
                tally.addAll(consumer.poll(Duration.ofMillis(20)), record -> Checksum.of(record.value()));
            }
        }
    }
}
