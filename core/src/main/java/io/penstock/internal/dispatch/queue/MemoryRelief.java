package io.penstock.internal.dispatch.queue;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.dispatch.progress.KeyHash;
import io.penstock.internal.dispatch.progress.OffsetTracker;
import io.penstock.internal.dispatch.progress.ParkedKeys;
import io.penstock.internal.dispatch.time.Clock;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * Keeps a {@link PartitionQueue} that cannot go on from holding memory, or room in the commit metadata, that others need.
 * The log still has its records, so they can be dropped and read again later.
 */
public final class MemoryRelief {

    /** A key counts as stuck when its first record has been unfinished for this long. */
    private static final long STUCK_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    /** How long a partition that has given records back reads sparingly, at the least. */
    private static final long SPARING_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** The parked keys together may hold this part of the partition's share. */
    private static final int PARKED_FRACTION = 3;

    private final PartitionQueue queue;
    private final MemoryBudget budget;
    private final MemoryBudget.Account account;
    private final OffsetTracker tracker;
    private final ParkedKeys parked;
    private final RecordHistories histories;
    private final HeldChunks held;
    private final UnroutedRecords unrouted;
    private final RecordOrder order;

    private long bytesPerCopy = 1;
    private long gaveBackAt = Clock.NEVER;
    private long finishedAtGiveBack;
    private boolean giveBackPending;

    public MemoryRelief(PartitionQueue queue, MemoryBudget budget) {
        this.queue = queue;
        this.budget = budget;
        QueueParts parts = queue.parts();
        tracker = parts.tracker();
        account = parts.account();
        held = parts.held();
        unrouted = parts.unrouted();
        order = parts.order();
        parked = tracker.parked();
        histories = queue.histories();
    }

    /** Learns how large the partition's records are. */
    void weigh(RecordChunk chunk) {
        if (chunk.size() > 0) {
            bytesPerCopy = chunk.bytesPerCopy();
        }
    }

    /** How many records each parked key may have in memory. */
    int window() {
        if (parked.isEmpty()) {
            return 1;
        }
        long records = budget.share() / PARKED_FRACTION / parked.size() / bytesPerCopy;
        return (int) Math.max(1, Math.min(Integer.MAX_VALUE, records));
    }

    /** A parked key is read for when it has at most so many records in memory. */
    int refillLevel() {
        return holdsReadingBack() ? 0 : window() / 2;
    }

    /** Whether it would only read again what it has just given back, while it has enough to do or no room for more keys. */
    public boolean holdsReadingBack() {
        return gaveBackAt != Clock.NEVER
                && account.recordBytes() > budget.share() / 4
                && (queue.busy() > 0 || order.hasOlderWork() || !canParkMore());
    }

    /**
     * For every tick: parks keys that are stuck if their records are in the way, unparks those that have caught up, and
     * lets go of chunks in which little is left.
     *
     * @param admittedBefore chunks that are younger may yet be finished by themselves
     */
    public void tidy(long now, long admittedBefore) {
        if (now - SPARING_NANOS >= gaveBackAt) {
            // Other keys may lie behind the records that it has given back.
            boolean moving = queue.finishedRecords() != finishedAtGiveBack;
            gaveBackAt = moving && !budget.isRelaxed() ? now : Clock.NEVER;
            finishedAtGiveBack = queue.finishedRecords();
        }
        unparkMovingKeys();
        if (!order.isSequential()
                && (order.isTooFarAhead() || holdsReadingBack() || !(account.isWithinShare() || budget.isRelaxed()))) {
            parkStuckKeys(now);
        }
        held.compact(chunk -> chunk.admittedAt() < admittedBefore && chunk.shrinksBelow(0.5));
        queue.changed();
    }

    private void unparkMovingKeys() {
        for (long key : parked.hashes()) {
            if (histories.at(parked.firstUnfinished(key)) == null && tracker.unpark(key, histories.size())) {
                queue.failingKeys().forgetIfAtItsEnd(key);
                queue.progressed();
            }
        }
    }

    private void parkStuckKeys(long now) {
        if (!canParkMore()) {
            return;
        }
        // The keys with the most records behind them free the most.
        List<Long> stuck = histories.all().stream()
                .filter(history -> now - history.firstAttemptAt() >= STUCK_NANOS && isWorthParking(history))
                .map(RecordHistory::keyHash)
                .distinct()
                .sorted(Comparator.comparingInt(order::waitingWith).reversed())
                .limit(ParkedKeys.LIMIT - parked.size())
                .toList();
        if (!stuck.isEmpty()) {
            park(stuck);
            dropBeyondWindows();
        }
    }

    private boolean isWorthParking(RecordHistory history) {
        QueuedRecord record = histories.recordOf(history);
        return record != null
                && record.keyHash() != KeyHash.NO_KEY
                && !parked.contains(record.keyHash())
                && order.waitingWith(record.keyHash()) > (record.isInCall() ? 0 : 1);
    }

    /** Parks as many of these keys as there is room for, the first ones first. */
    private void park(List<Long> keys) {
        Map<Long, List<QueuedRecord>> byKey = recordsOf(Set.copyOf(keys)::contains);
        if (!parkAll(keys, byKey)) {
            keys.forEach(key -> parkAll(List.of(key), byKey));
        }
    }

    private boolean parkAll(List<Long> keys, Map<Long, List<QueuedRecord>> byKey) {
        Map<Long, long[]> offsets = new LinkedHashMap<>();
        for (long key : keys) {
            offsets.put(
                    key,
                    requireNonNull(byKey.get(key)).stream()
                            .mapToLong(QueuedRecord::offset)
                            .toArray());
        }
        if (!tracker.park(offsets)) {
            return false;
        }
        for (long key : keys) {
            requireNonNull(byKey.get(key)).stream()
                    .filter(record -> !record.isRouted())
                    .forEach(order::route);
        }
        return true;
    }

    private Map<Long, List<QueuedRecord>> recordsOf(Predicate<Long> keys) {
        return held.records(record -> keys.test(record.keyHash())).stream()
                .collect(Collectors.groupingBy(QueuedRecord::keyHash, LinkedHashMap::new, Collectors.toList()));
    }

    private void dropBeyondWindows() {
        int window = window();
        for (List<QueuedRecord> records : recordsOf(parked::contains).values()) {
            for (int i = records.size() - 1; i >= window && canBeDropped(records.get(i)); i--) {
                drop(records.get(i), false);
            }
        }
        order.purge();
        queue.progressed();
    }

    public boolean canParkMore() {
        return parked.size() < ParkedKeys.LIMIT;
    }

    /** Drops records until the partition is within its share, as far as it can. It keeps the ones that come first. */
    public void giveBack(long now) {
        giveBackPending = false;
        if (account.isWithinShare() || queue.isRetired()) {
            return;
        }
        gaveBackAt = now;
        finishedAtGiveBack = queue.finishedRecords();
        List<QueuedRecord> records = held.records(record -> true);
        dropAllBut(records, countToKeep(records));
        // A chunk cannot be compacted while it has unrouted records.
        unrouted.drain(order::route);
        order.purge();
        held.evacuate(chunk -> chunk.shrinksBelow(1));
        // A running call keeps its whole chunk alive.
        giveBackPending = queue.busy() > 0 && !account.isWithinShare();
        queue.progressed();
    }

    /** Whether {@link #giveBack} could not finish, and can now. */
    public boolean canFinishGivingBack() {
        return giveBackPending && queue.busy() == 0;
    }

    private int countToKeep(List<QueuedRecord> records) {
        // While calls keep their chunks alive the copies come on top of those, and must fit the budget's reserve.
        long room = queue.busy() > 0 ? budget.share() / 8 : budget.share() * 3 / 4;
        int count = 0;
        while (count < records.size() && (room -= records.get(count).chunk().bytesPerCopy()) >= 0) {
            count++;
        }
        while (count > 0 && !mayBeRouted(records.get(count - 1))) {
            count /= 2;
        }
        return count;
    }

    private boolean mayBeRouted(QueuedRecord record) {
        return order.isSequential() || tracker.clearThrough(record.offset(), histories.size());
    }

    private void dropAllBut(List<QueuedRecord> records, int kept) {
        Set<QueuedRecord> heads = headsOfLanes(records);
        // Without one record that can run, a partition with large records would read and drop them for ever.
        QueuedRecord runnable = records.stream()
                .filter(record -> queue.mayRun() && record.state() == QueuedRecord.READY && heads.contains(record))
                .findFirst()
                .filter(record -> record.isRouted() || mayBeRouted(record))
                .orElse(null);
        List<QueuedRecord> beyond = records.subList(kept, records.size());
        if (!order.isSequential()) {
            // Only a parked key can leave its waiting record in the log while later keys go on.
            park(beyond.stream()
                    .filter(record -> record.state() == QueuedRecord.WAITING && heads.contains(record))
                    .map(QueuedRecord::keyHash)
                    .filter(key -> key != KeyHash.NO_KEY && !parked.contains(key))
                    .toList());
        }
        Set<Long> lanesThatStay = new HashSet<>();
        for (int i = beyond.size() - 1; i >= 0; i--) {
            QueuedRecord record = beyond.get(i);
            if (record == runnable || !canBeDropped(record) || lanesThatStay.contains(laneOf(record))) {
                lanesThatStay.add(laneOf(record));
            } else {
                drop(record, record.state() == QueuedRecord.WAITING && heads.contains(record));
            }
        }
    }

    private Set<QueuedRecord> headsOfLanes(List<QueuedRecord> records) {
        Set<Long> seen = new HashSet<>();
        return records.stream().filter(record -> seen.add(laneOf(record))).collect(Collectors.toSet());
    }

    /** Equal for the records that must run one after another. */
    private long laneOf(QueuedRecord record) {
        if (order.isSequential()) {
            return 0;
        }
        return record.keyHash() == KeyHash.NO_KEY ? record.offset() : record.keyHash();
    }

    private static boolean canBeDropped(QueuedRecord record) {
        return (record.state() == QueuedRecord.READY || record.state() == QueuedRecord.WAITING)
                && record.request() == null;
    }

    /** Must be followed by a purge of the order. A record that rests is not read again before its wait has ended. */
    private void drop(QueuedRecord record, boolean mayRest) {
        boolean alone = record.keyHash() == KeyHash.NO_KEY || parked.contains(record.keyHash());
        // In a sequential partition the loader reads nothing while a record rests, so the tracker need not know.
        tracker.unload(record.offset(), record.keyHash(), mayRest && alone && !order.isSequential());
        RecordHistory history = record.history();
        if (history != null) {
            histories.detach(history, mayRest && (alone || order.isSequential()));
        }
        record.moveTo(QueuedRecord.GONE);
        held.release(record.chunk());
    }
}
