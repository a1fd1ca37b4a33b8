package io.penstock.internal.dispatch.history;

import io.penstock.internal.dispatch.DispatchHooks;
import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.dispatch.EventSink;
import io.penstock.internal.dispatch.ListenerRuntime;
import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.dispatch.Mode;
import io.penstock.internal.dispatch.runtime.ListenerRuntimes;
import io.penstock.internal.subscription.Subscription;
import io.penstock.internal.support.TotalBufferBudget;
import io.penstock.listener.OnFailure;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;

/**
 * What all members of a trial have in common.
 *
 * @param rarity one record in this many is slow, one fails once, and one in ten times as many becomes a dead letter
 * @param sessionTimeoutMs for the classic protocol; the broker sets the other's
 * @param directory holds the journals and the switches
 */
record Workload(
        String servers,
        String topic,
        String group,
        String protocol,
        long seed,
        int rarity,
        int sessionTimeoutMs,
        Path directory,
        Publishing publishing) {

    /** Long enough for a process to be started again. */
    private static final int STATIC_SESSION_MS = 10_000;

    static final int OUTPUT_PARTITIONS = 3;

    /** How a member's listener takes and finishes records. */
    enum Shape {
        SINGLE,
        BATCH,
        ACKNOWLEDGING
    }

    boolean publishes() {
        return publishing != Publishing.NONE;
    }

    String outputTopic() {
        return topic + "-results";
    }

    /** Empty if nothing is published. */
    List<TopicPartition> output() {
        return IntStream.range(0, publishes() ? OUTPUT_PARTITIONS : 0)
                .mapToObj(number -> new TopicPartition(outputTopic(), number))
                .toList();
    }

    TopicPartition deadLetters() {
        return new TopicPartition(topic + "-dlt", 0);
    }

    /** Every client id of the member begins with this. */
    static String clientIdPrefix(int member) {
        return "member" + member + ".";
    }

    Path journalFile(int member) {
        return directory.resolve("member-" + member);
    }

    /** A member in a process of its own reports its memory when this file appears. */
    Path memoryRequest(int member) {
        return directory.resolve("memory-" + member);
    }

    List<String> arguments(String memberServers, int member, MemberSetup setup, Shape shape) {
        return Stream.of(
                        memberServers,
                        topic,
                        group,
                        protocol,
                        seed,
                        rarity,
                        sessionTimeoutMs,
                        directory,
                        member,
                        setup.mode(),
                        setup.tight(),
                        setup.instanceId(),
                        shape,
                        publishing,
                        setup.patient())
                .map(String::valueOf)
                .toList();
    }

    /** A member in a process of its own. */
    public static void main(String[] args) throws Exception {
        Workload workload = new Workload(
                args[0],
                args[1],
                args[2],
                args[3],
                Long.parseLong(args[4]),
                Integer.parseInt(args[5]),
                Integer.parseInt(args[6]),
                Path.of(args[7]),
                Publishing.valueOf(args[13]));
        int member = Integer.parseInt(args[8]);
        MemberSetup setup = new MemberSetup(
                Mode.valueOf(args[9]), Boolean.parseBoolean(args[10]), args[11], Boolean.parseBoolean(args[14]));
        if (setup.tight()) {
            TotalBufferBudget.PROCESS.limitTo(MemberSetup.TIGHT_BUDGET);
        }
        ListenerRuntime listener = workload.start(member, setup, Shape.valueOf(args[12]));
        Runtime.getRuntime().addShutdownHook(new Thread(() -> listener.stop().join()));
        listener.awaitAssigned(Duration.ofHours(1)).join();
        System.out.println("assigned");
        for (int report = 0; listener.state() != ListenerStatus.State.DEAD; Thread.sleep(50)) {
            if (Files.deleteIfExists(workload.memoryRequest(member))) {
                System.gc();
                System.out.println("heap " + report++ + " "
                        + (Runtime.getRuntime().totalMemory()
                                - Runtime.getRuntime().freeMemory()) + " bytes");
            }
        }
        System.exit(1);
    }

    private DispatchSettings settings(int member, MemberSetup setup) {
        boolean transactional = publishing == Publishing.EXACTLY_ONCE;
        int sessionMs = setup.isStatic() ? Math.max(STATIC_SESSION_MS, sessionTimeoutMs) : sessionTimeoutMs;
        return setup.mode()
                .settings(servers, group, Subscription.topics(List.of(topic)))
                .properties(
                        protocol.equals("consumer")
                                ? Map.of("group.protocol", protocol)
                                : Map.of("heartbeat.interval.ms", 100, "session.timeout.ms", sessionMs))
                .properties(setup.isStatic() ? Map.of("group.instance.id", setup.instanceId()) : Map.of())
                .properties(Map.of("client.id", clientIdPrefix(member)))
                .output(
                        publishes()
                                ? new DispatchSettings.Output(
                                        outputTopic(), transactional, setup.producerProperties(transactional))
                                : DispatchSettings.Output.DEFAULT)
                .retry(new DispatchSettings.Retry(3, Duration.ofMillis(5), 2, Duration.ofMillis(500), List.of()))
                .stallTimeout(LivenessChecker.STALL_TIMEOUT)
                .onFailure(OnFailure.DEAD_LETTER)
                .build();
    }

    ListenerRuntime start(int member, MemberSetup setup, Shape shape) {
        Journal journal = new Journal(journalFile(member));
        EventSink events = new EventSink() {
            @Override
            public void revoked(Set<TopicPartition> partitions, boolean lost) {
                if (lost) {
                    journal.lostPartitions();
                }
            }
        };
        ListenerRuntime listener = ListenerRuntimes.create(
                settings(member, setup),
                new SeededListener(this, member, shape, journal),
                new DispatchHooks(null, List.of(), events, null, null));
        listener.start();
        Thread sampler = new Thread(() -> sampleWhileRunning(listener, journal), "status-sampler");
        sampler.setDaemon(true);
        sampler.start();
        return listener;
    }

    private static void sampleWhileRunning(ListenerRuntime listener, Journal journal) {
        for (ListenerStatus status = listener.status();
                status.state() == ListenerStatus.State.RUNNING;
                status = listener.status()) {
            journal.note(StatusSample.of(status));
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(100));
        }
    }
}
