package io.penstock.benchmarks.side;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import io.penstock.benchmarks.data.Checksum;
import io.penstock.benchmarks.data.RecordSource;
import io.penstock.benchmarks.data.Topics;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.producer.Producer;

/**
 * Sends at a steady rate and reads the results in the side's own JVM, so that one clock times both ends. The main thread
 * sends and owns the state here; a second thread reads.
 */
final class ResultLatency {

    /** A side with more than this much input outstanding is not keeping up. */
    private static final int MAX_BACKLOG_MILLIS = 2_000;
    /** Warm-up sends no further ahead than this, so that a side which is slow while cold is not given up on. */
    private static final int WARM_BACKLOG_MILLIS = 400;

    private final Job job;
    private final Topics topics;
    private final int perMilli;
    private final RecordSource source;
    private final Producer<byte[], byte[]> producer;
    private final ResultTimes times;
    private final Map<String, Integer> keyNumbers = new HashMap<>();
    private final AtomicInteger visible = new AtomicInteger();
    private volatile boolean reading = true;
    private int sent;

    ResultLatency(Job job, Topics topics) {
        this.job = job;
        this.topics = topics;
        int perSecond = Integer.parseInt(requireNonNull(job.side().settings().get("benchmark.rate")));
        if (perSecond <= 0 || perSecond % 1_000 != 0) {
            throw new IllegalArgumentException("benchmark.rate takes whole thousands of records a second");
        }
        this.perMilli = perSecond / 1_000;
        this.source = new RecordSource(job.data(), job.topic());
        this.producer = topics.producer(Map.of("linger.ms", 5, "max.in.flight.requests.per.connection", 1));
        this.times = new ResultTimes(perMilli * (1 + job.warmMillis() + job.passes() * job.passMillis()));
    }

    Result run() {
        int firstTimed;
        boolean keptUp;
        try (var results = new ResultsTopic(job, topics)) {
            var reader = CompletableFuture.runAsync(() -> read(results), task -> new Thread(task, "reader").start());
            try {
                Subject subject = Subject.of(job, new ChecksumTotal());
                subject.start();
                // Joining the group is over once a first result is visible.
                sendAndAwait(1, WARM_BACKLOG_MILLIS, false);
                sendAndAwait(job.warmMillis(), WARM_BACKLOG_MILLIS, false);
                firstTimed = sent;
                keptUp = sendAndAwait(job.passes() * job.passMillis(), MAX_BACKLOG_MILLIS, true);
                subject.stop();
            } finally {
                reading = false;
                reader.join();
            }
            results.verify(0, sent);
        }
        return keptUp ? percentiles(firstTimed) : Result.fellBehind();
    }

    private void read(ResultsTopic results) {
        try {
            while (reading) {
                results.poll(value -> {
                    times.visible(Checksum.number(value), System.nanoTime());
                    visible.incrementAndGet();
                });
            }
        } catch (RuntimeException e) {
            SideMain.fail(e);
        }
    }

    /** Sends each millisecond's share, unless the backlog is too long then, and returns whether it never was. */
    private boolean sendAndAwait(int millis, int backlogMillis, boolean giveUp) {
        long start = System.nanoTime();
        boolean keptUp = true;
        for (int milli = 0; milli < millis && (keptUp || !giveUp); milli++) {
            long due = start + milli * 1_000_000L;
            LockSupport.parkNanos(due - System.nanoTime());
            if (sent - visible.get() > backlogMillis * perMilli) {
                keptUp = false;
            } else {
                sendShare(due);
            }
        }
        ChecksumTotal.await(visible::get, sent);
        return keptUp;
    }

    /** Latency counts from when a record was due, so that a pause of this JVM cannot hide by delaying the sender. */
    private void sendShare(long due) {
        for (int i = 0; i < perMilli; i++) {
            var record = source.record(sent);
            int key = keyNumbers.computeIfAbsent(new String(record.key(), US_ASCII), unused -> keyNumbers.size());
            times.sent(sent++, key, due);
            producer.send(record);
        }
    }

    private Result percentiles(int firstTimed) {
        int records = job.passMillis() * perMilli;
        List<Double> samples = new ArrayList<>();
        for (int from = firstTimed; from < sent; from += records) {
            long[] sorted = times.ofOtherKeys(from, from + records);
            System.out.printf("%,d of %,d records are of other keys%n", sorted.length, records);
            samples.add(Latency.p99Millis(sorted));
        }
        return Result.of(samples);
    }
}
