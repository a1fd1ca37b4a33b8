package io.penstock.internal.dispatch.history;

import io.penstock.internal.dispatch.DispatchHooks;
import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.dispatch.EventSink;
import io.penstock.internal.dispatch.ListenerRuntime;
import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.dispatch.Mode;
import io.penstock.internal.dispatch.runtime.ListenerRuntimes;
import io.penstock.internal.subscription.Subscription;
import io.penstock.listener.OnFailure;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;

/**
 * What all members of a trial have in common.
 *
 * @param rarity one record in this many is slow, one fails once, and one in ten times as many becomes a dead letter
 * @param sessionTimeoutMs for the classic protocol; the broker sets the other's
 */
record Workload(
        String servers, String topic, String group, String protocol, long seed, int rarity, int sessionTimeoutMs) {

    /** How a member's listener takes and finishes records. */
    enum Shape {
        SINGLE,
        BATCH,
        ACKNOWLEDGING
    }

    List<String> arguments(Mode mode, Shape shape, Path journal) {
        return Stream.of(servers, topic, group, protocol, seed, rarity, sessionTimeoutMs, mode, journal, shape)
                .map(String::valueOf)
                .toList();
    }

    /** A member in a process of its own. It reports its memory when a file beside its journal asks for it. */
    public static void main(String[] args) throws Exception {
        Workload workload = new Workload(
                args[0],
                args[1],
                args[2],
                args[3],
                Long.parseLong(args[4]),
                Integer.parseInt(args[5]),
                Integer.parseInt(args[6]));
        ListenerRuntime listener =
                workload.start(Mode.valueOf(args[7]), Shape.valueOf(args[9]), new Journal(Path.of(args[8])));
        Runtime.getRuntime().addShutdownHook(new Thread(() -> listener.stop().join()));
        listener.awaitAssigned(Duration.ofHours(1)).join();
        System.out.println("assigned");
        for (int report = 0; listener.state() != ListenerStatus.State.DEAD; Thread.sleep(50)) {
            if (Files.deleteIfExists(Path.of(args[8] + ".memory"))) {
                System.gc();
                System.out.println("heap " + report++ + " "
                        + (Runtime.getRuntime().totalMemory()
                                - Runtime.getRuntime().freeMemory()) + " bytes");
            }
        }
        System.exit(1);
    }

    ListenerRuntime start(Mode mode, Shape shape, Journal journal) {
        DispatchSettings settings = mode.settings(servers, group, Subscription.topics(List.of(topic)))
                .properties(
                        protocol.equals("consumer")
                                ? Map.of("group.protocol", protocol)
                                : Map.of("heartbeat.interval.ms", 100, "session.timeout.ms", sessionTimeoutMs))
                .onFailure(OnFailure.DEAD_LETTER)
                .build();
        EventSink events = new EventSink() {
            @Override
            public void revoked(Set<TopicPartition> partitions, boolean lost) {
                if (lost) {
                    journal.lostPartitions();
                }
            }
        };
        ListenerRuntime listener = ListenerRuntimes.create(
                settings,
                new SeededListener(seed, rarity, shape, journal),
                new DispatchHooks(null, List.of(), events, null, null));
        listener.start();
        return listener;
    }
}
