package io.penstock.benchmarks.side;

import io.penstock.benchmarks.data.Checksum;
import io.penstock.benchmarks.data.Topics;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.json.JsonMapper;

/** The JVM of one side: reads a {@link Job} from the first file and writes a {@link Result} to the second. */
public final class SideMain {

    private static final int IDLE_LISTENERS = 20;

    private SideMain() {}

    public static void main(String[] args) {
        Thread.currentThread().setUncaughtExceptionHandler((thread, error) -> fail(error));
        Job job = JsonMapper.shared().readValue(Path.of(args[0]), Job.class);
        Result result = switch (job.measure()) {
            case THROUGHPUT -> new Throughput(job, new Topics(job.servers())).run();
            case LATENCY -> new Latency(job, new Topics(job.servers())).run();
            case RESULT_LATENCY -> new ResultLatency(job, new Topics(job.servers())).run();
            case HAND_OVER -> new HandOver(job, new Topics(job.servers())).run();
            case IDLE_CPU -> idleCpu(job);
            case START_UP -> startUp(job);
        };
        JsonMapper.shared().writeValue(Path.of(args[1]), result);
        System.exit(0);
    }

    static void fail(Throwable error) {
        error.printStackTrace(System.out);
        System.exit(1);
    }

    private static Result startUp(Job job) {
        ChecksumTotal tally = readAll(job, 1);
        double sinceFirstMillis = (System.nanoTime() - tally.first().nanos()) / 1e6;
        return Result.of(List.of(ManagementFactory.getRuntimeMXBean().getUptime() - sinceFirstMillis));
    }

    private static Result idleCpu(Job job) {
        readAll(job, IDLE_LISTENERS);
        Listeners.sleep(job.warmMillis());
        List<Double> samples = new ArrayList<>();
        // Long enough to hold a heartbeat of every member.
        int windowMillis = 6 * job.passMillis();
        for (int pass = 0; pass < job.passes(); pass++) {
            Map<Long, Long> before = otherThreadsCpuNanos();
            Listeners.sleep(windowMillis);
            // Thread by thread, since one that has ended takes its total with it.
            long nanos = otherThreadsCpuNanos().entrySet().stream()
                    .mapToLong(thread -> thread.getValue() - before.getOrDefault(thread.getKey(), 0L))
                    .sum();
            samples.add(nanos / 1e3 / windowMillis);
        }
        return Result.of(samples);
    }

    private static ChecksumTotal readAll(Job job, int listeners) {
        ChecksumTotal tally = new ChecksumTotal();
        new BootSubject(job, tally, listeners).start();
        ChecksumTotal.await(tally::count, listeners * job.data().records());
        ChecksumTotal.verify(
                tally.sum(),
                listeners * Checksum.expected(job.data(), 0, job.data().records()));
        return tally;
    }

    /** The process's clock ticks too coarsely for this, and would count the compiler still working off start-up. */
    private static Map<Long, Long> otherThreadsCpuNanos() {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        Map<Long, Long> byThread = new HashMap<>();
        for (long id : threads.getAllThreadIds()) {
            long nanos = threads.getThreadCpuTime(id);
            if (nanos > 0 && id != Thread.currentThread().getId()) {
                byThread.put(id, nanos);
            }
        }
        return byThread;
    }
}
