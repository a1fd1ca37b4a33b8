package io.penstock.internal.dispatch.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.internal.dispatch.progress.CommitMetadata;
import io.penstock.internal.dispatch.progress.KeyHash;
import io.penstock.internal.dispatch.progress.Marks;
import io.penstock.listener.RecordInfo;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.internals.ByteUtils;

/** One partition's log on the simulated broker, with the group's commit for it. */
final class SimulatedLog {

    static final Uuid TOPIC_ID = new Uuid(7, 7);

    /** How a record treats its listener. */
    enum Fate {
        GOOD,
        FAILS_ONCE,
        /** It fails with an exception that names no outage, and is given up where that is allowed. */
        BAD,
        /** It fails for lack of a dependency until it is healed. */
        STUCK,
        /** Its first call takes seconds. */
        HANGS
    }

    /**
     * A record. A cut in the log can give its offset to another, so the listener tells them apart by their ids.
     *
     * @param key negative for none
     */
    record Entry(int id, long offset, int key, long keyHash, Fate fate) {

        @Override
        public String toString() {
            return "Entry[" + offset + " key " + key + " " + fate + "]";
        }
    }

    record Batch(List<Entry> entries, int epoch, byte[] bytes) {

        long end() {
            return entries.get(entries.size() - 1).offset() + 1;
        }
    }

    final TopicPartition partition;
    private final Scenario scenario;
    private final SplittableRandom dice;
    private final List<Entry> byId = new ArrayList<>();
    private final List<Batch> batches = new ArrayList<>();
    /** Where each earlier epoch ended. */
    private final List<Long> epochEnds = new ArrayList<>();
    /** The records that retention or a cut has removed. A listener may still finish them, and need not. */
    private final BitSet removed = new BitSet();

    private long start;
    private long end;
    OffsetAndMetadata committed;

    /** How many results and letters of each record a reader has seen. */
    final int[] published = new int[1024];

    /** Where users have sought to. Each seek allows the records from there on to be published once more. */
    final List<Long> seeks = new ArrayList<>();

    SimulatedLog(int number, Scenario scenario, SplittableRandom dice) {
        partition = new TopicPartition("topic", number);
        this.scenario = scenario;
        this.dice = dice;
    }

    long start() {
        return start;
    }

    long end() {
        return end;
    }

    int epoch() {
        return epochEnds.size();
    }

    List<Entry> entries() {
        return byId;
    }

    boolean isRemoved(Entry entry) {
        return removed.get(entry.id());
    }

    /** The record's timestamp carries its id. */
    Entry entryOf(RecordInfo record) {
        return byId.get((int) (record.timestamp() - Agenda.WALL_ORIGIN));
    }

    void append(int records) {
        for (int left = records; left > 0; left -= scenario.batchRecords()) {
            List<Entry> entries = new ArrayList<>();
            for (int i = Math.min(left, scenario.batchRecords()); i > 0; i--) {
                // Compaction and transactions leave gaps.
                end += dice.nextInt(20) == 0 ? dice.nextInt(100) : 0;
                int key = scenario.keys() > 1 && dice.nextInt(15) == 0 ? -1 : dice.nextInt(scenario.keys());
                long hash = key < 0 ? KeyHash.NO_KEY : KeyHash.of(new byte[] {(byte) key}, 0, 1);
                Entry entry = new Entry(byId.size(), end++, key, hash, fate());
                byId.add(entry);
                entries.add(entry);
            }
            batches.add(new Batch(entries, epoch(), encode(entries)));
        }
    }

    private Fate fate() {
        if (scenario.disturbances() == 0 && scenario.stuckOneIn() == 0) {
            return Fate.GOOD;
        }
        if (scenario.stuckOneIn() > 0 && dice.nextInt(scenario.stuckOneIn()) == 0) {
            return Fate.STUCK;
        }
        int roll = dice.nextInt(400);
        return roll == 0 ? Fate.HANGS : roll < 6 ? Fate.BAD : roll < 16 ? Fate.FAILS_ONCE : Fate.GOOD;
    }

    private byte[] encode(List<Entry> entries) {
        Entry first = entries.get(0);
        int valueBytes = scenario.recordBytes();
        ByteBuffer out = ByteBuffer.allocate(61 + entries.size() * (valueBytes + 16));
        out.putLong(first.offset())
                .putInt(0)
                .putInt(epoch())
                .put((byte) 2)
                .putInt(0)
                .putShort((short) 0);
        out.putInt((int) (entries.get(entries.size() - 1).offset() - first.offset()));
        out.putLong(Agenda.WALL_ORIGIN).putLong(Agenda.WALL_ORIGIN);
        out.putLong(-1).putShort((short) -1).putInt(-1).putInt(entries.size());
        for (Entry entry : entries) {
            int delta = (int) (entry.offset() - first.offset());
            int keyBytes = entry.key() < 0 ? 0 : 1;
            int fields = ByteUtils.sizeOfVarint(entry.id())
                    + ByteUtils.sizeOfVarint(delta)
                    + ByteUtils.sizeOfVarint(valueBytes);
            ByteUtils.writeVarint(3 + fields + keyBytes + valueBytes, out);
            out.put((byte) 0);
            ByteUtils.writeVarint(entry.id(), out);
            ByteUtils.writeVarint(delta, out);
            ByteUtils.writeVarint(entry.key() < 0 ? -1 : 1, out);
            out.put(new byte[] {(byte) entry.key()}, 0, keyBytes);
            ByteUtils.writeVarint(valueBytes, out);
            out.position(out.position() + valueBytes).put((byte) 0);
        }
        out.putInt(8, out.position() - 12);
        return Arrays.copyOf(out.array(), out.position());
    }

    /** The batch that a fetch from this offset gets first, or null at the end. */
    Batch batchAt(long offset) {
        for (Batch batch : batches) {
            if (batch.end() > offset) {
                return batch;
            }
        }
        return null;
    }

    /** Retention removes the oldest batch, unless it is the last. */
    void expire() {
        if (batches.size() > 1) {
            Batch oldest = batches.remove(0);
            oldest.entries().forEach(entry -> removed.set(entry.id()));
            start = oldest.end();
        }
    }

    /** A new leader lacks the last batches, and takes other records in their place. */
    void cut() {
        int lost = 0;
        for (int count = dice.nextInt(batches.size()); count > 0; count--) {
            List<Entry> entries = batches.remove(batches.size() - 1).entries();
            entries.forEach(entry -> removed.set(entry.id()));
            lost += entries.size();
        }
        end = batches.get(batches.size() - 1).end();
        epochEnds.replaceAll(earlier -> Math.min(earlier, end));
        epochEnds.add(end);
        append(lost / 2 + 1);
    }

    /** Up to where the log is the same as it was under this epoch. */
    long endOf(int epoch) {
        return epoch < 0 || epoch >= epoch() ? Long.MAX_VALUE : epochEnds.get(epoch);
    }

    /** The ids of the records that a new owner would not deliver after this commit. */
    BitSet finishedBy(OffsetAndMetadata commit) {
        BitSet finished = new BitSet();
        if (commit != null) {
            Marks marks = CommitMetadata.decode(commit.metadata(), TOPIC_ID, commit.offset());
            assertThat(marks != null || commit.metadata().isEmpty())
                    .as("the metadata can be read")
                    .isTrue();
            long unchangedBelow = endOf(commit.leaderEpoch().orElse(-1));
            for (Entry entry : byId) {
                boolean marked = entry.offset() < commit.offset()
                        || (marks != null && marks.isFinished(entry.offset(), entry.keyHash()));
                finished.set(entry.id(), marked && entry.offset() < unchangedBelow && !isRemoved(entry));
            }
        }
        return finished;
    }
}
