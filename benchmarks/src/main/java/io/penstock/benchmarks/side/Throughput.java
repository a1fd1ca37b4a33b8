package io.penstock.benchmarks.side;

import io.penstock.benchmarks.data.Checksum;
import io.penstock.benchmarks.data.Dataset;
import io.penstock.benchmarks.data.Topics;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;

/**
 * Reads the tail of a full topic again and again. The warm passes find the length of tail that takes this side one
 * pass time, so that sides a hundred times apart in speed can share a topic and a time budget. Where the work
 * publishes, a pass ends when its last offset is committed, and what is verified is the topic of its results.
 */
final class Throughput {

    private static final int FIRST_PASS_BYTES = 2 << 20;
    /** The slowest side that publishes does about a thousand records a second. */
    private static final int FIRST_PUBLISHING_PASS_RECORDS = 1_800;

    private static final int LONG_WARM_PASS_MILLIS = 1_500;
    private static final int MAX_WARM_PASSES = 12;

    private final Job job;
    private final Dataset data;
    private final Topics topics;
    private final ChecksumTotal tally = new ChecksumTotal();
    private final Subject subject;

    Throughput(Job job, Topics topics) {
        this.job = job;
        this.data = job.data();
        this.topics = topics;
        this.subject = Subject.of(job, tally);
    }

    Result run() {
        int records = data.tail(
                job.work().publishes() ? FIRST_PUBLISHING_PASS_RECORDS : (double) FIRST_PASS_BYTES / data.valueBytes());
        double warmedMillis = 0;
        for (int i = 0; i < MAX_WARM_PASSES && warmedMillis < job.warmMillis(); i++) {
            double perMilli = pass(records).median() / 1_000;
            warmedMillis += records / perMilli;
            // Warm passes may run longer than timed ones: each start and stop costs time and warms nothing.
            double leftMillis = Math.min(job.warmMillis() - warmedMillis, 2.0 * job.passMillis());
            int leastMillis = leftMillis > 0 ? Math.min(job.passMillis(), LONG_WARM_PASS_MILLIS) : job.passMillis();
            records = data.tail(perMilli * Math.max(leastMillis, leftMillis));
        }
        Result total = Result.of(List.of());
        for (int i = 0; i < job.passes(); i++) {
            Result pass = pass(records);
            total = total.plus(pass);
            records = data.tail(pass.median() / 1_000 * job.passMillis());
        }
        return job.memory() ? total.plus(new Result(List.of(), 0, 0, retainedBytes())) : total;
    }

    private Result pass(int records) {
        ChecksumTotal.Reading last = job.work().publishes() ? publish(records) : consume(records);
        double perSecond = records * 1e9 / (last.nanos() - tally.first().nanos());
        System.out.printf("pass of %,d records: %,.0f a second%n", records, perSecond);
        return new Result(
                List.of(perSecond), records, last.cpuNanos() - tally.first().cpuNanos(), 0);
    }

    private ChecksumTotal.Reading consume(int records) {
        begin(records);
        ChecksumTotal.await(tally::count, records);
        ChecksumTotal.Reading last = ChecksumTotal.Reading.now();
        subject.stop();
        ChecksumTotal.verify(tally.sum(), Checksum.expected(data, data.records() - records, data.records()));
        return last;
    }

    private ChecksumTotal.Reading publish(int records) {
        try (var results = new ResultsTopic(job, topics)) {
            begin(records);
            // The broker is not asked before the last call, since asking would take processor time from the side.
            ChecksumTotal.await(tally::count, records);
            ChecksumTotal.await(() -> topics.committed(job.group()), data.records());
            ChecksumTotal.Reading last = ChecksumTotal.Reading.now();
            subject.stop();
            results.verify(data.records() - records, data.records());
            return last;
        }
    }

    private void begin(int records) {
        topics.placeBeforeTail(job.group(), data, records);
        tally.reset();
        subject.start();
    }

    private long retainedBytes() {
        tally.block();
        begin(data.records());
        tally.awaitBlocked();
        // Time to fetch as far ahead as the side ever will.
        Listeners.sleep(1_000);
        System.gc();
        long direct = ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                .mapToLong(BufferPoolMXBean::getMemoryUsed)
                .sum();
        return direct + ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }
}
