package io.penstock.internal.dispatch;

import static org.awaitility.Awaitility.await;

import io.penstock.internal.dispatch.runtime.ListenerRuntimes;
import io.penstock.internal.subscription.Subscription;
import io.penstock.listener.Dispatch;
import io.penstock.listener.OnFailure;
import io.penstock.listener.UnbindableRecordException;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The process that {@link TightMemoryTest} watches. Its arguments are a scenario, a topic, a dispatch model, the number of
 * listeners, and Kafka's properties as {@code key=value}.
 */
final class TightMemoryApplication {

    private static final Duration PATIENCE = Duration.ofMinutes(2);

    /** The JDK keeps a direct buffer of up to this size for each thread that has read a socket. */
    private static final long KEPT_BY_THE_JDK = 33 * 1024;

    private final CountDownLatch gate = new CountDownLatch(1);
    private final LongAdder bytes = new LongAdder();
    private final Set<String> printed = new HashSet<>();
    private final List<ListenerRuntime> listeners;

    private TightMemoryApplication(String[] args) {
        Map<String, Object> properties = new HashMap<>();
        Stream.of(args).skip(4).map(pair -> pair.split("=", 2)).forEach(pair -> properties.put(pair[0], pair[1]));
        listeners = IntStream.range(0, Integer.parseInt(args[3]))
                .mapToObj(i -> DispatchSettings.builder("tight" + i, args[1] + i, Subscription.topics(List.of(args[1])))
                        .properties(properties)
                        .dispatch(Dispatch.valueOf(args[2]))
                        .onFailure(args[0].equals("reject") ? OnFailure.DEAD_LETTER : OnFailure.RETRY))
                .map(settings -> args[0].equals("watch") ? settings.stallTimeout(Duration.ofSeconds(2)) : settings)
                .map(settings -> ListenerRuntimes.create(
                        settings.build(),
                        call -> {
                            if (args[0].equals("reject")) {
                                throw new UnbindableRecordException("rejected", null);
                            }
                            gate.await();
                            bytes.add(call.block(0).value(call.index(0)).length);
                            return null;
                        },
                        DispatchHooks.NONE))
                .toList();
    }

    public static void main(String[] args) {
        TightMemoryApplication application = new TightMemoryApplication(args);
        try {
            switch (args[0]) {
                case "drain" -> application.drain();
                case "hoard" -> application.hoardThenDrain();
                case "reject" -> application.reject();
                default -> application.watch();
            }
        } catch (RuntimeException | Error e) {
            e.printStackTrace();
            System.exit(1);
        }
    }

    /** No call returns until every listener has one, so that all hold their buffers at once. */
    private void drain() {
        listeners.forEach(ListenerRuntime::start);
        await().atMost(PATIENCE)
                .until(() -> listeners.stream().allMatch(each -> each.status().busyWorkers() > 0));
        gate.countDown();
        listeners.forEach(each -> each.awaitCaughtUp(PATIENCE).join());
        System.out.println("all read " + bytes + " bytes");
        await().atMost(PATIENCE).pollInterval(Duration.ofSeconds(1)).until(() -> {
            System.gc();
            return directBytes() <= (listeners.size() + 1) * KEPT_BY_THE_JDK;
        });
        System.out.println("buffers released");
    }

    private void reject() {
        listeners.forEach(ListenerRuntime::start);
        listeners.forEach(each -> each.awaitCaughtUp(PATIENCE).join());
        System.out.println(listeners.stream()
                        .mapToLong(each -> each.count(Tally.DEAD_LETTERED))
                        .sum() + " letters stored");
    }

    private void hoardThenDrain() {
        List<ByteBuffer> hoard =
                new ArrayList<>(List.of(ByteBuffer.allocateDirect((int) ((10 << 20) - directBytes()))));
        listeners.forEach(ListenerRuntime::start);
        await().atMost(PATIENCE).until(() -> {
            printProblems();
            return printed.stream().anyMatch(line -> line.contains("Direct memory"));
        });
        hoard.clear();
        drain();
    }

    private void watch() {
        gate.countDown();
        listeners.forEach(ListenerRuntime::start);
        await().atMost(PATIENCE).until(() -> {
            ListenerStatus status = listeners.get(0).status();
            status.problems().forEach(problem -> printOnce("problem: " + problem));
            List<Integer> stalled = status.partitions().stream()
                    .filter(ListenerStatus.Partition::stalled)
                    .map(each -> each.partition().partition())
                    .toList();
            printOnce(status.state() + ", stalled " + stalled + ", read " + bytes + " bytes");
            return status.state() == ListenerStatus.State.DEAD;
        });
    }

    private void printProblems() {
        listeners.get(0).status().problems().forEach(problem -> printOnce("problem: " + problem));
    }

    private void printOnce(String line) {
        if (printed.add(line)) {
            System.out.println(line);
        }
    }

    private static long directBytes() {
        return ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                .filter(pool -> pool.getName().equals("direct"))
                .mapToLong(BufferPoolMXBean::getTotalCapacity)
                .sum();
    }
}
