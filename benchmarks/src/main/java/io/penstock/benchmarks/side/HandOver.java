package io.penstock.benchmarks.side;

import io.penstock.benchmarks.data.Checksum;
import io.penstock.benchmarks.data.RecordSource;
import io.penstock.benchmarks.data.Topics;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.Producer;

/** Times from telling one of two applications to stop until the other has read a new record from every partition. */
final class HandOver {

    private static final int MAX_ROUNDS_TO_JOIN = 3_000;

    private final Job job;
    private final ChecksumTotal staying = new ChecksumTotal();
    private final ChecksumTotal leaving = new ChecksumTotal();
    private final RecordSource source;
    private final Producer<byte[], byte[]> producer;
    private int sent;

    HandOver(Job job, Topics topics) {
        this.job = job;
        this.source = new RecordSource(job.data(), job.topic());
        this.producer = topics.producer(Map.of("linger.ms", 0, "max.in.flight.requests.per.connection", 1));
    }

    Result run() {
        Subject stayer = Subject.of(job, staying);
        Subject leaver = Subject.of(job, leaving);
        stayer.start();
        round();
        List<Double> samples = new ArrayList<>();
        for (int pass = 0; pass <= job.passes(); pass++) {
            join(leaver);
            long start = System.nanoTime();
            leaver.stop();
            round();
            samples.add((System.nanoTime() - start) / 1e6);
        }
        stayer.stop();
        ChecksumTotal.verify(staying.sum() + leaving.sum(), Checksum.expected(job.data(), 0, sent));
        return Result.of(samples.subList(1, samples.size()));
    }

    private void join(Subject leaver) {
        int before = leaving.count();
        leaver.start();
        for (int rounds = 0; leaving.count() == before; rounds++) {
            if (rounds == MAX_ROUNDS_TO_JOIN) {
                throw new IllegalStateException("The second member was given no partition");
            }
            round();
            Listeners.sleep(10);
        }
    }

    private void round() {
        for (int i = 0; i < job.data().partitions(); i++) {
            producer.send(source.record(sent++));
        }
        ChecksumTotal.await(() -> staying.count() + leaving.count(), sent);
    }
}
