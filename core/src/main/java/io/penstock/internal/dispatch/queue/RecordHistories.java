package io.penstock.internal.dispatch.queue;

import io.penstock.internal.dispatch.progress.Marks;
import io.penstock.internal.dispatch.time.Clock;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The histories of one partition's unfinished records, and the order in which those that wait become due. */
public final class RecordHistories {

    private static final Comparator<RecordHistory> BY_DUE_TIME =
            Comparator.comparingLong(RecordHistory::dueAt).thenComparingLong(RecordHistory::offset);

    private final MemoryBudget.Account account;
    private final TreeMap<Long, RecordHistory> byOffset = new TreeMap<>();
    /** Those whose records are in memory. */
    private final Map<RecordHistory, QueuedRecord> records = new HashMap<>();
    /** Those whose records were dropped from memory while they waited, and are not wanted back before they are due. */
    private final Set<RecordHistory> resting = new HashSet<>();

    private final TreeSet<RecordHistory> waiting = new TreeSet<>(BY_DUE_TIME);
    /** Those that are due, and wait for the circuit breaker to let them probe. */
    private final TreeSet<RecordHistory> probes = new TreeSet<>(BY_DUE_TIME);

    private int requests;

    RecordHistories(MemoryBudget.Account account) {
        this.account = account;
    }

    public int size() {
        return byOffset.size();
    }

    /** In offset order. */
    public Collection<RecordHistory> all() {
        return Collections.unmodifiableCollection(byOffset.values());
    }

    public @Nullable RecordHistory at(long offset) {
        return byOffset.get(offset);
    }

    /** Null if the record is not in memory. */
    public @Nullable QueuedRecord recordOf(RecordHistory history) {
        return records.get(history);
    }

    /** When the next wait ends, or {@link Clock#NEVER}. */
    public long nextDue() {
        return waiting.isEmpty() ? Clock.NEVER : waiting.first().dueAt();
    }

    /** The history whose wait has ended first, if any has. It stays here until it is woken or queued as a probe. */
    public @Nullable RecordHistory firstDue(long now) {
        return nextDue() <= now ? waiting.first() : null;
    }

    public void queueAsProbe(RecordHistory history) {
        waiting.remove(history);
        probes.add(history);
    }

    /** The one that has been due for longest, so that every record gets its turn. */
    public @Nullable RecordHistory firstProbe() {
        return probes.isEmpty() ? null : probes.first();
    }

    public boolean anyWaiting() {
        return !waiting.isEmpty() || !probes.isEmpty();
    }

    boolean anyResting() {
        return !resting.isEmpty();
    }

    boolean anyAbsent() {
        return records.size() < byOffset.size();
    }

    /** Whether an operator waits for a record that has to be read again first. */
    boolean anyAbsentRequest() {
        return requests > 0
                && anyAbsent()
                && byOffset.values().stream().anyMatch(each -> each.request() != null && !records.containsKey(each));
    }

    /** A copy of those in this range of offsets whose records are not in memory. */
    List<RecordHistory> absent(long from, long to) {
        return byOffset.subMap(from, Math.max(from, to)).values().stream()
                .filter(history -> !records.containsKey(history))
                .toList();
    }

    /** The record's history, which begins at this time if it has none. */
    RecordHistory of(QueuedRecord record, long firstAttemptAt) {
        RecordHistory history = record.history();
        if (history == null) {
            history = begin(record.offset(), firstAttemptAt);
            attach(history, record);
        }
        return history;
    }

    RecordHistory begin(long offset, long firstAttemptAt) {
        RecordHistory history = new RecordHistory(offset, firstAttemptAt);
        byOffset.put(offset, history);
        return history;
    }

    void attach(RecordHistory history, QueuedRecord record) {
        history.describe(record.keyHash(), record.block().timestamp(record.index()));
        record.setHistory(history);
        record.chunk().markIrregular();
        records.put(history, record);
    }

    void detach(RecordHistory history, boolean rest) {
        records.remove(history);
        if (rest) {
            resting.add(history);
        }
    }

    /** Returns whether its record was resting outside memory. */
    boolean endRest(RecordHistory history) {
        return resting.remove(history);
    }

    /** Makes a change that may alter what the history weighs. */
    void update(RecordHistory history, Consumer<RecordHistory> change) {
        long before = history.bytes();
        change.accept(history);
        account.chargeHistories(history.bytes() - before);
    }

    void setRequest(RecordHistory history, GiveUpRequest request) {
        requests += history.request() == null ? 1 : 0;
        history.setRequest(request);
    }

    void setWait(RecordHistory history, RecordHistory.@Nullable Wait wait) {
        if (history.waiting() != null && !probes.remove(history)) {
            waiting.remove(history);
        }
        history.setWait(wait);
        if (wait != null) {
            waiting.add(history);
        }
    }

    void end(RecordHistory history) {
        setWait(history, null);
        byOffset.remove(history.offset());
        records.remove(history);
        resting.remove(history);
        requests -= history.request() == null ? 0 : 1;
        account.chargeHistories(-history.bytes());
    }

    /** The attempts to store with a commit, in offset order. */
    List<Marks.Retry> toRetries(long now, long wallMillis) {
        List<Marks.Retry> retries = new ArrayList<>();
        for (RecordHistory history : byOffset.values()) {
            if (history.failures() > 0) {
                retries.add(new Marks.Retry(history.offset(), history.failures(), dueMillis(history, now, wallMillis)));
            }
        }
        return retries;
    }

    /** Zero means at once. */
    private static long dueMillis(RecordHistory history, long now, long wallMillis) {
        RecordHistory.Wait wait = history.waiting();
        return wait == null
                        || wait.until() <= now
                        || wait.reason() == RecordHistory.Reason.HOLD
                        || history.isBeingGivenUp()
                ? 0
                : wallMillis + TimeUnit.NANOSECONDS.toMillis(wait.until() - now);
    }
}
