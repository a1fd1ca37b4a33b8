package io.penstock.internal.dispatch.simulation;

import io.penstock.internal.dispatch.progress.CommitMetadata;
import io.penstock.internal.dispatch.simulation.SimulatedLog.Entry;
import io.penstock.listener.Ordering;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;

/**
 * What has really happened to one partition's records under one owner, since an assignment or a user's seek. It holds each
 * call, letter and commit against the guarantees.
 */
final class Ledger {

    final SimulatedLog log;
    private final Scenario scenario;
    private final BitSet finished;
    /** Those that were finished, or delivered and only lack a later acknowledgment. */
    private final BitSet passed;

    private final BitSet succeeded = new BitSet();
    private final BitSet requested = new BitSet();
    /** Those that an operator has asked to skip, which may happen at any time before the answer comes. */
    private final BitSet skippable = new BitSet();

    private final BitSet doubtful = new BitSet();
    private final BitSet inherited;

    /** The highest id that each lane has published. */
    private final Map<Integer, Integer> lastPublished = new HashMap<>();

    private final int[] failures = new int[1024];
    private boolean mayRepeat;
    private boolean over;

    Ledger(SimulatedLog log, Scenario scenario, BitSet finishedBefore) {
        this.log = log;
        this.scenario = scenario;
        finished = finishedBefore;
        inherited = (BitSet) finishedBefore.clone();
        passed = (BitSet) finishedBefore.clone();
    }

    /** For the owner after a commit. If the previous one has let go gracefully, nothing may be repeated or forgotten. */
    static Ledger after(Ledger previous, SimulatedLog log, Scenario scenario) {
        Ledger ledger = new Ledger(log, scenario, log.finishedBy(log.committed));
        if (previous != null && !previous.mayRepeat && scenario.metadataChars() == CommitMetadata.DEFAULT_MAX_CHARS) {
            for (Entry entry : log.entries()) {
                check(
                        ledger.finished.get(entry.id()) || !previous.finished.get(entry.id()) || log.isRemoved(entry),
                        "a graceful hand-over repeats",
                        entry);
            }
            System.arraycopy(previous.failures, 0, ledger.failures, 0, ledger.failures.length);
        }
        return ledger;
    }

    private static void check(boolean holds, String violation, Entry entry) {
        if (!holds) {
            throw new AssertionError(violation + ": " + entry);
        }
    }

    /** Something has happened after which the guarantees allow the next owner to repeat records. */
    void excuseRepeats() {
        mayRepeat = true;
    }

    /** Its partition has been released or moved, so late results count for nothing. */
    void end() {
        over = true;
    }

    boolean isSameLane(Entry one, Entry other) {
        return switch (scenario.ordering()) {
            case PARTITION -> true;
            case KEY -> one.key() >= 0 ? one.key() == other.key() : one == other;
            case NONE -> one == other;
        };
    }

    /** The batch holds the earlier records of this call. */
    void callBegins(Entry entry, int attempt, List<Entry> batch) {
        doubtful.clear(entry.id());
        check(!passed.get(entry.id()), "a finished record is delivered again", entry);
        for (int id = passed.nextClearBit(0); id < entry.id(); id = passed.nextClearBit(id + 1)) {
            Entry earlier = log.entries().get(id);
            check(
                    !isSameLane(earlier, entry)
                            || log.isRemoved(earlier)
                            || skippable.get(id)
                            || doubtful.get(id)
                            || batch.contains(earlier),
                    "a record starts before the one ahead of it is finished",
                    entry);
        }
        if (scenario.metadataChars() == CommitMetadata.DEFAULT_MAX_CHARS && !log.isRemoved(entry)) {
            check(attempt > failures[entry.id()], "attempts were forgotten", entry);
        }
    }

    void failedAlone(Entry entry) {
        failures[entry.id()] += over ? 0 : 1;
    }

    /** Its call outlasted every wait, so dispatch may or may not have taken its result. */
    void endedInDoubt(Entry entry, boolean success) {
        doubtful.set(entry.id(), success || doubtful.get(entry.id()));
    }

    boolean isOver() {
        return over;
    }

    boolean isPassed(Entry entry) {
        return passed.get(entry.id());
    }

    void refused(Entry entry) {
        requested.clear(entry.id());
        skippable.clear(entry.id());
    }

    void succeeded(Entry entry, boolean awaitsAcknowledgment) {
        if (!over) {
            succeeded.set(entry.id());
            passed.set(entry.id());
            if (!awaitsAcknowledgment) {
                finished.set(entry.id());
            }
        }
    }

    void takeBackSuccess(Entry entry) {
        Stream.of(succeeded, passed, finished).forEach(set -> set.clear(entry.id()));
    }

    /** Covers the earlier records too. */
    void acknowledged(Entry entry) {
        for (int id = finished.nextClearBit(0); id <= entry.id() && !over; id = finished.nextClearBit(id + 1)) {
            finished.set(id, passed.get(id));
        }
    }

    void requested(Entry entry, boolean skip) {
        requested.set(entry.id());
        skippable.set(entry.id(), skip || skippable.get(entry.id()));
    }

    boolean wasRequested(Entry entry) {
        return requested.get(entry.id());
    }

    void letterSent(Entry entry) {
        check(!succeeded.get(entry.id()), "a record has both succeeded and become a letter", entry);
        check(!finished.get(entry.id()), "a finished record becomes a letter", entry);
        check(entry.fate() == SimulatedLog.Fate.BAD || wasRequested(entry), "a good record is given up", entry);
    }

    void givenUp(Entry entry) {
        if (!over) {
            finished.set(entry.id());
            passed.set(entry.id());
        }
    }

    /** A reader can see the record's result, or its letter. */
    void published(Entry entry) {
        int times = ++log.published[entry.id()];
        if (scenario.isTransactional()) {
            check(
                    times
                            <= 1
                                    + log.seeks.stream()
                                            .filter(offset -> offset <= entry.offset())
                                            .count(),
                    "a record is published twice",
                    entry);
        }
        boolean ordered =
                scenario.ordering() == Ordering.PARTITION || (scenario.ordering() == Ordering.KEY && entry.key() >= 0);
        // An operator may give a record up out of turn, and a failed send may be repeated in part.
        if (ordered && !wasRequested(entry) && times == 1) {
            int lane = scenario.ordering() == Ordering.PARTITION ? 0 : entry.key();
            check(lastPublished.merge(lane, entry.id(), Math::max) == entry.id(), "a result is out of order", entry);
        }
    }

    void committed(OffsetAndMetadata commit) {
        BitSet claimed = log.finishedBy(commit);
        if (scenario.publishes()) {
            claimed.stream()
                    .filter(id -> !inherited.get(id) && !skippable.get(id))
                    .forEach(id -> check(
                            log.published[id] > 0,
                            "a commit passes a record that is not published",
                            log.entries().get(id)));
        }
        claimed.andNot(finished);
        claimed.andNot(skippable);
        claimed.andNot(doubtful);
        if (!claimed.isEmpty()) {
            check(
                    false,
                    "commit " + commit + " passes an unfinished record",
                    log.entries().get(claimed.nextSetBit(0)));
        }
    }

    /** The first record that is not done and that nothing is holding back, or null. */
    Entry firstStartable(Predicate<Entry> isStuck) {
        List<Entry> stuck = new ArrayList<>();
        for (int id = passed.nextClearBit(0); id < log.entries().size(); id = passed.nextClearBit(id + 1)) {
            Entry entry = log.entries().get(id);
            if (isStuck.test(entry)) {
                stuck.add(entry);
            } else if (!log.isRemoved(entry)
                    && !doubtful.get(id)
                    && stuck.stream().noneMatch(ahead -> isSameLane(ahead, entry))) {
                return entry;
            }
        }
        return null;
    }

    int passedCount() {
        return passed.cardinality();
    }

    boolean hasUnfinished(Predicate<Entry> which) {
        return log.entries().stream().anyMatch(entry -> !finished.get(entry.id()) && which.test(entry));
    }
}
