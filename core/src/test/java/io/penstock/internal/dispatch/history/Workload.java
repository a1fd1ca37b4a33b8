package io.penstock.internal.dispatch.history;

import io.penstock.internal.dispatch.Call;
import io.penstock.internal.dispatch.DispatchEvent;
import io.penstock.internal.dispatch.DispatchHooks;
import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.dispatch.ListenerRuntime;
import io.penstock.internal.dispatch.ListenerRuntimes;
import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.dispatch.Mode;
import io.penstock.internal.subscription.Subscription;
import io.penstock.listener.OnFailure;
import io.penstock.listener.RecordInfo;
import io.penstock.listener.UnbindableRecordException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * A listener that is slow, fails once, or fails for good on records that the seed picks.
 *
 * @param rarity one record in this many is slow, one fails once, and one in ten times as many becomes a dead letter
 * @param sessionTimeoutMs for the classic protocol; the broker sets the other's
 */
record Workload(
        String servers, String topic, String group, String protocol, long seed, int rarity, int sessionTimeoutMs) {

    List<String> arguments(Mode mode, Path journal) {
        return Stream.of(servers, topic, group, protocol, seed, rarity, sessionTimeoutMs, mode, journal)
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
        ListenerRuntime listener = workload.start(Mode.valueOf(args[7]), new Journal(Path.of(args[8])));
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

    ListenerRuntime start(Mode mode, Journal journal) {
        DispatchSettings settings = mode.settings(servers, group, Subscription.topics(List.of(topic)))
                .properties(
                        protocol.equals("consumer")
                                ? Map.of("group.protocol", protocol)
                                : Map.of("heartbeat.interval.ms", 100, "session.timeout.ms", sessionTimeoutMs))
                .onFailure(OnFailure.DEAD_LETTER)
                .build();
        Consumer<DispatchEvent> events = event -> {
            if (event instanceof DispatchEvent.Revoked revoked && revoked.lost()) {
                journal.lostPartitions();
            }
        };
        ListenerRuntime listener = ListenerRuntimes.create(
                settings, call -> handle(call, journal), new DispatchHooks(null, List.of(), events, null, null));
        listener.start();
        return listener;
    }

    private CompletionStage<?> handle(Call call, Journal journal) throws IOException {
        RecordInfo record = call.info(0);
        int entry = journal.begin(
                record.partition(),
                record.offset(),
                ByteBuffer.wrap(call.block(0).key(call.index(0))).getInt());
        SplittableRandom fate = new SplittableRandom(seed + (record.offset() << 10) + record.partition());
        if (fate.nextInt(rarity * 10) == 0) {
            journal.end(entry, Attempt.Result.REJECTED);
            throw new UnbindableRecordException("bad for good", null);
        }
        if (fate.nextInt(rarity) == 0 && record.attempt() == 1) {
            journal.end(entry, Attempt.Result.FAILED);
            throw new IOException("bad for now");
        }
        if (fate.nextInt(rarity) == 0) {
            long millis = fate.nextInt(30);
            if (fate.nextBoolean()) {
                return CompletableFuture.runAsync(
                        () -> journal.end(entry, Attempt.Result.SUCCEEDED),
                        CompletableFuture.delayedExecutor(millis, TimeUnit.MILLISECONDS, Runnable::run));
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(millis));
        }
        journal.end(entry, Attempt.Result.SUCCEEDED);
        return null;
    }
}
