package io.penstock.internal.dispatch.progress;

import io.penstock.internal.subscription.Position;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One partition's unfinished records, whether they are in memory or have to be read again. It knows records, not
 * integers: an offset that was never registered, because compaction or a transaction left a gap, holds nothing back.
 * Guarded by its owner's lock.
 *
 * <p>Below the <em>frontier</em>, which is as far as the log has ever been read, an unfinished record is either
 * <em>open</em>, and a hole in the commit's marks, or belongs to one of the {@link ParkedKeys}.
 */
public final class OffsetTracker {

    /** So many records may always be under way. Their marks fit a broker's usual limit, beside any parked keys. */
    private static final int LEAST_WINDOW = 64;

    private final OffsetSet open = new OffsetSet();
    /** The open records that are not in memory, and must be read before any record above them. */
    private final OffsetSet missing = new OffsetSet();
    /** The open records without a key that have rested outside memory, and are due. No other record waits for them. */
    private final OffsetSet woken = new OffsetSet();

    private final TreeSet<Long> outOfTurn = new TreeSet<>();
    private final ParkedKeys parked;
    private final IntSupplier maxChars;
    private final boolean wholeMarks;
    private long frontier;
    /** The highest leader epoch seen. A position with it is valid anywhere below the frontier. */
    private int epoch;

    private long highestFinished;
    /** However the open records up to here finish, the commit metadata can store it. */
    private long clearedThrough;

    /** What is to become of a record that has been read. */
    public enum Registration {
        /** It is unfinished, and must be kept in memory. */
        KEEP,
        /** It is finished. */
        FINISHED,
        /** It is in memory already, or will be read again when its time has come. */
        PASS_OVER
    }

    /**
     * Starts where the previous owner, or a seek, has left off.
     *
     * @param maxChars how much commit metadata the broker accepts
     * @param wholeMarks whether marks must fit even where the broker accepts very little, at the cost of parallelism
     */
    public OffsetTracker(Position start, @Nullable Marks inherited, IntSupplier maxChars, boolean wholeMarks) {
        this.wholeMarks = wholeMarks;
        this.maxChars = maxChars;
        parked = new ParkedKeys(inherited);
        frontier = start.offset();
        epoch = start.epoch();
        if (inherited != null) {
            frontier = Math.max(frontier, inherited.end());
            epoch = inherited.epoch();
            outOfTurn.addAll(inherited.outOfTurn());
            for (long hole : inherited.holes()) {
                open.add(hole);
                missing.add(hole);
            }
        }
        highestFinished = frontier - 1;
        clearedThrough = highestFinished;
    }

    public ParkedKeys parked() {
        return parked;
    }

    public long frontier() {
        return frontier;
    }

    /** Where reading must go on for the keys that are not parked. */
    public long nextWanted() {
        return Math.min(missing.first(), frontier);
    }

    /** The position to seek to, with which the leader can tell whether its log has been cut below it. */
    public Position positionOf(long offset) {
        return new Position(offset, epoch);
    }

    /** Whether a record with this epoch has replaced one that was read here before, because the log was cut. */
    public boolean contradicts(long offset, int recordEpoch) {
        return recordEpoch > epoch && offset < Math.max(frontier, parked.highestCursor());
    }

    /** The log's records from here on are about to be registered. It must not lie above {@link #nextWanted}. */
    public void beginStretch(long from) {
        parked.beginStretch(from);
    }

    /**
     * Registers the next record of the stretch.
     *
     * @param parkedWindow how many records a parked key may have in memory
     */
    public Registration register(long offset, long keyHash, int parkedWindow) {
        if (parked.contains(keyHash)) {
            return registerParked(offset, keyHash, parkedWindow);
        }
        if (offset >= frontier) {
            open.add(offset);
            return Registration.KEEP;
        }
        if (missing.remove(offset) || woken.remove(offset)) {
            return Registration.KEEP;
        }
        return open.contains(offset) ? Registration.PASS_OVER : Registration.FINISHED;
    }

    /** Registers a record at each of these offsets, and keeps them all, if nothing is known of any. Returns whether it did. */
    public boolean registerNew(long first, long last) {
        boolean allNew = parked.isEmpty() && first >= frontier;
        if (allNew) {
            open.addRange(first, last);
        }
        return allNew;
    }

    private Registration registerParked(long offset, long keyHash, int window) {
        // A hole whose key was unknown when that key was parked belongs to the key from now on.
        boolean wasHole = missing.remove(offset) && open.remove(offset);
        if (offset < parked.firstUnfinished(keyHash) || outOfTurn.contains(offset)) {
            return Registration.FINISHED;
        }
        boolean counted = offset < frontier && !wasHole;
        return offset >= parked.cursor(keyHash) && parked.offer(keyHash, offset, counted, window)
                ? Registration.KEEP
                : Registration.PASS_OVER;
    }

    /** Every record of the stretch has been registered, so those that were expected in it are no longer in the log. */
    public void endStretch(Position end) {
        parked.endStretch(end.offset());
        epoch = Math.max(epoch, end.epoch());
        passTo(end.offset());
    }

    /** Retention has removed the records below this offset. Those in memory are still worked on. */
    public void expireBelow(long offset) {
        parked.expireBelow(offset);
        passTo(offset);
    }

    private void passTo(long offset) {
        for (long gone = missing.first(); gone < offset; gone = missing.first()) {
            missing.remove(gone);
            open.remove(gone);
        }
        frontier = Math.max(frontier, offset);
        parked.correctCount(frontier);
    }

    /**
     * The record leaves memory unfinished, as all later ones of its key must.
     *
     * @param rest whether it is not wanted back until {@link #wake}
     */
    public void unload(long offset, long keyHash, boolean rest) {
        if (!parked.unload(keyHash, offset, rest) && !rest) {
            missing.add(offset);
        }
    }

    /** A record that was unloaded to rest is wanted again. */
    public void wake(long offset, long keyHash) {
        if (!parked.wake(keyHash) && open.contains(offset) && !missing.contains(offset)) {
            woken.add(offset);
        }
    }

    /** The lowest record without a key that has been woken, or {@link Long#MAX_VALUE}. */
    public long firstWoken() {
        return woken.first();
    }

    /** A record that was not in memory has turned out to be no longer in the log. */
    public void forget(long offset, long keyHash) {
        parked.wake(keyHash);
        woken.remove(offset);
        missing.remove(offset);
        open.remove(offset);
    }

    public void finish(long offset, long keyHash) {
        if (open.remove(offset)) {
            highestFinished = Math.max(highestFinished, offset);
        } else {
            parked.finish(keyHash, offset);
        }
    }

    /** Finishes an unfinished record at each of these offsets. No key may be parked. */
    public void finishRange(long first, long last) {
        open.removeRange(first, last);
        highestFinished = Math.max(highestFinished, last);
    }

    /** For a record whose key is no longer known. */
    public void finish(long offset) {
        finish(offset, parked.holderOf(offset));
    }

    /** For a record that is finished while an earlier one of its key is not, which a parked key could not express. */
    public void finishOutOfTurn(long offset) {
        finish(offset);
        outOfTurn.add(offset);
    }

    public int outOfTurnCount() {
        if (!outOfTurn.isEmpty()) {
            outOfTurn.headSet(finishedOffset()).clear();
        }
        return outOfTurn.size();
    }

    /** Returns whether any record up to this offset was unfinished. They must all have been read. */
    public boolean finishThrough(long offset) {
        boolean any = false;
        for (long next = firstRead(); next <= offset; next = firstRead()) {
            finish(next);
            any = true;
        }
        return any;
    }

    private long firstRead() {
        return Math.min(open.first(), parked.firstLoaded());
    }

    public boolean isUnfinished(long offset) {
        return open.contains(offset) || parked.holderOf(offset) != KeyHash.NO_KEY;
    }

    /** The records below the frontier that are unfinished. For parked keys that is an estimate. */
    public long unfinishedCount() {
        return Math.min(open.size() + parked.unfinishedRecords(), frontier - finishedOffset());
    }

    public long unfinishedThrough(long offset) {
        return open.countThrough(offset) + parked.loadedThrough(offset);
    }

    /** The lowest unfinished offset or, if there is none, the frontier. */
    public long finishedOffset() {
        return Math.min(Math.min(open.first(), parked.firstUnfinished()), frontier);
    }

    public long clearedThrough() {
        return clearedThrough;
    }

    /**
     * Lets the open records up to this one run, if a commit can store all marks however they finish. Filling a hole only
     * makes the marks smaller, so that holds from then on.
     *
     * @param retries how many records have attempts to store
     */
    public boolean clearThrough(long offset, int retries) {
        if (offset > Math.max(clearedThrough, highestFinished)) {
            int holes = open.countThrough(offset);
            int leastWindow = wholeMarks && maxChars.getAsInt() < CommitMetadata.DEFAULT_MAX_CHARS ? 1 : LEAST_WINDOW;
            if (holes > leastWindow && !fits(holes, offset + 1 - open.first(), parked.size(), retries)) {
                return false;
            }
        }
        clearedThrough = Math.max(clearedThrough, offset);
        return true;
    }

    private boolean fits(long holes, long span, int parkedKeys, int retries) {
        // Most parked keys have a retry, which is stored with them.
        int otherRetries = Math.max(0, Math.min(retries, ParkedKeys.LIMIT) - parkedKeys);
        return CommitMetadata.bound(holes, span, parkedKeys, otherRetries, outOfTurnCount()) <= maxChars.getAsInt();
    }

    /**
     * Parks all of these keys, or none if there is no room. Together they may fit where one alone does not, since holes
     * cost little while they are dense.
     *
     * @param offsets for each key, those of all its records in memory, in rising order
     */
    public boolean park(Map<Long, long[]> offsets) {
        long through = Math.max(clearedThrough, highestFinished);
        long freed = offsets.values().stream()
                .flatMapToLong(Arrays::stream)
                .filter(offset -> offset <= through)
                .count();
        int keys = parked.size() + offsets.size();
        if (keys > ParkedKeys.LIMIT || !fits(open.countThrough(through) - freed, through + 1 - open.first(), keys, 0)) {
            return false;
        }
        offsets.forEach((keyHash, own) -> {
            Arrays.stream(own).forEach(open::remove);
            // Any of the missing records above its own may be this key's.
            parked.add(keyHash, own, Math.max(nextWanted(), own[own.length - 1] + 1));
        });
        return true;
    }

    /** Makes a parked key an ordinary one again, if it has caught up and its records fit into the marks as holes. */
    public boolean unpark(long keyHash, int retries) {
        if (parked.cursor(keyHash) != frontier || missing.size() > 0) {
            return false;
        }
        long[] loaded = parked.loaded(keyHash);
        long first = parked.firstUnfinished(keyHash);
        // Its records in memory may run at any time.
        long through = Math.max(
                Math.max(clearedThrough, highestFinished), loaded.length == 0 ? first - 1 : loaded[loaded.length - 1]);
        long holes = (long) open.countThrough(through) + loaded.length;
        if (holes > 0 && !fits(holes, through + 1 - Math.min(first, open.first()), parked.size() - 1, retries)) {
            return false;
        }
        Arrays.stream(loaded).forEach(open::add);
        parked.remove(keyHash);
        highestFinished = Math.max(highestFinished, first - 1);
        clearedThrough = through;
        return true;
    }

    /** The retries must be those of unfinished records, in rising order. */
    public Progress progress(List<Marks.Retry> retries) {
        long base = finishedOffset();
        // Nothing below the first open record needs to be read again, but for parked keys.
        long end = Math.max(highestFinished + 1, Math.min(open.first(), frontier));
        for (Marks.Retry retry : retries) {
            // As a hole below the end it is known to be gone, should the log be cut below it.
            end = open.contains(retry.offset()) ? Math.max(end, retry.offset() + 1) : end;
        }
        List<Long> early = outOfTurnCount() == 0 ? List.of() : List.copyOf(outOfTurn);
        return new Progress(
                positionOf(base),
                new Marks(
                        base,
                        end,
                        epoch,
                        open.below(end),
                        parked.snapshot(),
                        parked.unfinishedRecords(),
                        retries,
                        early));
    }
}
