package io.penstock.benchmarks.side;

import io.penstock.benchmarks.data.Checksum;
import io.penstock.benchmarks.data.RecordSource;
import io.penstock.benchmarks.data.Topics;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.Producer;

/** Sends at a steady rate from the listener's own JVM, so that one clock times both ends. */
final class Latency {

    private static final int PER_SECOND = 1_000;
    private static final int WARM_PER_SECOND = 10_000;
    /** By record number: when it was sent, and after its arrival how long it took. */
    private static final AtomicLongArray NANOS = new AtomicLongArray(1 << 21);

    private final Job job;
    private final ChecksumTotal tally = new ChecksumTotal();
    private final RecordSource source;
    private final Producer<byte[], byte[]> producer;
    private int sent;

    Latency(Job job, Topics topics) {
        this.job = job;
        this.source = new RecordSource(job.data(), job.topic());
        this.producer = topics.producer(Map.of(
                "linger.ms", 0, "acks", "1", "enable.idempotence", false, "max.in.flight.requests.per.connection", 1));
    }

    static void arrived(String value) {
        int number = Checksum.number(value);
        NANOS.set(number, System.nanoTime() - NANOS.get(number));
    }

    /** Also writes the median and the longest to the side's log. */
    static double p99Millis(long[] sortedNanos) {
        int count = sortedNanos.length;
        System.out.printf("median %,d ns, longest %,d ns%n", sortedNanos[count / 2], sortedNanos[count - 1]);
        return sortedNanos[(int) Math.ceil(count * 0.99) - 1] / 1e6;
    }

    Result run() {
        Subject subject = Subject.of(job, tally);
        subject.start();
        send(job.data().partitions(), PER_SECOND);
        send(WARM_PER_SECOND / 1_000 * job.warmMillis(), WARM_PER_SECOND);
        int records = 4 * job.passMillis() * PER_SECOND / 1_000;
        // The compiler takes a while to settle after the change of pace.
        send(job.warmMillis() * PER_SECOND / 1_000, PER_SECOND);
        List<Double> samples = new ArrayList<>();
        for (int pass = 0; pass < job.passes(); pass++) {
            send(records, PER_SECOND);
            long[] sorted = IntStream.range(sent - records, sent)
                    .mapToLong(NANOS::get)
                    .sorted()
                    .toArray();
            samples.add(p99Millis(sorted));
        }
        subject.stop();
        ChecksumTotal.verify(tally.sum(), Checksum.expected(job.data(), 0, sent));
        return Result.of(samples);
    }

    private void send(int records, int perSecond) {
        long start = System.nanoTime();
        for (int i = 0; i < records; i++) {
            var record = source.record(sent);
            LockSupport.parkNanos(start + i * 1_000_000_000L / perSecond - System.nanoTime());
            NANOS.set(sent++, System.nanoTime());
            producer.send(record);
        }
        ChecksumTotal.await(tally::count, sent);
    }
}
