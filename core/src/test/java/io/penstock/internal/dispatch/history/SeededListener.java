package io.penstock.internal.dispatch.history;

import io.penstock.internal.dispatch.Call;
import io.penstock.internal.dispatch.RecordHandler;
import io.penstock.listener.RecordInfo;
import io.penstock.listener.UnbindableRecordException;
import java.io.IOException;
import java.net.ConnectException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * A listener that is slow, fails once, or fails for good on records that the seed picks. A batch fails as a whole. The
 * trial's switches make keys stuck and calls long. Its results come at once, or from a stage that ends later. Safe on
 * any thread.
 */
final class SeededListener implements RecordHandler {

    private final Workload workload;
    private final int member;
    private final Workload.Shape shape;
    private final Journal journal;
    private final Switches switches;
    private final Set<Integer> partitionsWithAHeldCall = ConcurrentHashMap.newKeySet();

    SeededListener(Workload workload, int member, Workload.Shape shape, Journal journal) {
        this.workload = workload;
        switches = new Switches(workload.directory());
        this.member = member;
        this.shape = shape;
        this.journal = journal;
    }

    private record Fate(Attempt.Result result, long millis, boolean later) {}

    @Override
    public boolean takesBatches() {
        return shape == Workload.Shape.BATCH;
    }

    @Override
    public boolean publishes() {
        return workload.publishes();
    }

    @Override
    public boolean acknowledges() {
        return shape == Workload.Shape.ACKNOWLEDGING;
    }

    @Override
    public CompletionStage<?> handle(Call call) throws IOException {
        holdIfAsked(call.partition(0).partition());
        if (IntStream.range(0, call.size()).anyMatch(i -> switches.isStuck(key(call, i)))) {
            if (call.size() == 1) {
                journal.end(begin(call, 0), Attempt.Result.FAILED);
            }
            throw new ConnectException("down for this key");
        }
        List<Fate> fates = IntStream.range(0, call.size())
                .mapToObj(i -> fate(call.info(i)))
                .toList();
        if (call.size() > 1 && fates.stream().anyMatch(fate -> fate.result() != Attempt.Result.SUCCEEDED)) {
            throw new IOException("bad somewhere");
        }
        List<ProducerRecord<byte[], byte[]>> results = new ArrayList<>();
        int last = call.size() - 1;
        for (int i = 0; i < last; i++) {
            journal.end(beginWithResults(call, i, results), Attempt.Result.SUCCEEDED);
        }
        int entry = beginWithResults(call, last, results);
        return finish(call, entry, fates.get(last), results.isEmpty() ? null : results);
    }

    private int beginWithResults(Call call, int i, List<ProducerRecord<byte[], byte[]>> results) {
        int entry = begin(call, i);
        if (publishes()) {
            RecordInfo record = call.info(i);
            int key = key(call, i);
            for (int index = 0; index < ResultRecord.countFor(key); index++) {
                results.add(new ResultRecord(
                                record.partition(), (int) record.offset(), member, journal.startOf(entry), index)
                        .encode(workload.outputTopic(), key));
            }
        }
        return entry;
    }

    /** One call for each partition is held, so that a revocation has to wait whichever partition it takes. */
    private void holdIfAsked(int partition) {
        if (switches.holdsCallsOf(member) && partitionsWithAHeldCall.add(partition)) {
            while (switches.holdsCallsOf(member)) {
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
            }
            partitionsWithAHeldCall.remove(partition);
        }
    }

    private CompletionStage<?> finish(Call call, int entry, Fate fate, List<ProducerRecord<byte[], byte[]>> results)
            throws IOException {
        if (fate.result() != Attempt.Result.SUCCEEDED) {
            journal.end(entry, fate.result());
            if (fate.result() == Attempt.Result.REJECTED) {
                throw new UnbindableRecordException("bad for good", null);
            }
            throw new IOException("bad for now");
        }
        Executor then = fate.later()
                ? CompletableFuture.delayedExecutor(fate.millis(), TimeUnit.MILLISECONDS, Runnable::run)
                : Runnable::run;
        if (!fate.later()) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(fate.millis()));
        }
        if (acknowledges()) {
            journal.end(entry, Attempt.Result.SUCCEEDED);
            then.execute(call.acknowledgment()::acknowledge);
            return null;
        }
        return CompletableFuture.supplyAsync(
                () -> {
                    journal.end(entry, Attempt.Result.SUCCEEDED);
                    return results;
                },
                then);
    }

    private int begin(Call call, int i) {
        return journal.begin(call.partition(i).partition(), call.info(i).offset(), key(call, i));
    }

    private static int key(Call call, int i) {
        return ByteBuffer.wrap(call.block(i).key(call.index(i))).getInt();
    }

    private Fate fate(RecordInfo record) {
        SplittableRandom dice = new SplittableRandom(workload.seed() + (record.offset() << 10) + record.partition());
        int rarity = workload.rarity();
        if (dice.nextInt(rarity * 10) == 0) {
            return new Fate(Attempt.Result.REJECTED, 0, false);
        }
        if (dice.nextInt(rarity) == 0 && record.attempt() == 1) {
            return new Fate(Attempt.Result.FAILED, 0, false);
        }
        boolean slow = dice.nextInt(rarity) == 0;
        return new Fate(Attempt.Result.SUCCEEDED, slow ? dice.nextInt(30) : 0, slow && dice.nextBoolean());
    }
}
