package io.penstock.internal.subscription;

import io.penstock.internal.support.Backoff;
import io.penstock.internal.support.LoopClock;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/** The engine's state for one assigned partition. A new assignment makes a new one. Owned by the engine thread. */
public final class OwnedPartition {

    /**
     * A position that the leader has yet to turn into an offset.
     *
     * @param abandoned the offset that was out of range, or -1
     */
    public record Reset(long timestamp, PartitionFeed.Origin origin, long abandoned) {}

    private static final int NONE = -1;

    private final TopicPartition partition;
    private final Backoff backoff;
    private final String subject;

    private Uuid topicId = Uuid.ZERO_UUID;
    private @Nullable PartitionFeed feed;
    private @Nullable Reset reset;
    private int token;
    private boolean released;
    private boolean revoking;
    private boolean awaitsCaller;
    private boolean wanted = true;
    private int busyToken = NONE;
    private int validatedEpoch = NONE;
    private int readReplica = NONE;
    private long readReplicaUntil;
    private boolean unreadable;
    private long answeredAt;
    private long servedTurn;
    private long pausedSince = LoopClock.NEVER;

    OwnedPartition(TopicPartition partition, Backoff backoff) {
        this.partition = partition;
        this.backoff = backoff;
        this.subject = "partition " + partition;
    }

    public TopicPartition partition() {
        return partition;
    }

    /** The key under which this partition's problems are reported. */
    public String subject() {
        return subject;
    }

    public Backoff backoff() {
        return backoff;
    }

    public Uuid topicId() {
        return topicId;
    }

    void identify(Uuid id) {
        topicId = id;
    }

    /** Null while the position is being looked up. */
    public @Nullable PartitionFeed feed() {
        return feed;
    }

    public @Nullable Reset reset() {
        return reset;
    }

    /** Marks the one request that may be under way for this position, and returns the token to end it with. */
    public int beginRequest() {
        busyToken = token;
        return token;
    }

    /** False if the position has changed since the request began, which makes its outcome stale. */
    public boolean endRequest(int requestToken) {
        if (!isCurrent(requestToken)) {
            return false;
        }
        busyToken = NONE;
        return true;
    }

    public boolean isCurrent(int requestToken) {
        return requestToken == token && !released;
    }

    /** Whether a request may be made for it now. */
    public boolean isReady() {
        return busyToken != token && wanted && backoff.isDue();
    }

    /** Whether its committed offset must not be read yet. */
    public boolean awaitsCaller() {
        return awaitsCaller;
    }

    public void setAwaitsCaller(boolean awaits) {
        awaitsCaller = awaits;
    }

    public boolean isRevoking() {
        return revoking;
    }

    public void markRevoking() {
        revoking = true;
    }

    /** False once its topic has left the subscription. */
    public boolean isWanted() {
        return wanted;
    }

    void setWanted(boolean isWanted) {
        wanted = isWanted;
        if (!isWanted && feed != null) {
            feed.dropQueued();
        }
    }

    void reposition(@Nullable PartitionFeed newFeed, @Nullable Reset newReset) {
        if (feed != null) {
            feed.close();
        }
        feed = newFeed;
        reset = newReset;
        token++;
        validatedEpoch = NONE;
        readReplica = NONE;
        unreadable = false;
        backoff.reset();
    }

    void release() {
        reposition(null, null);
        released = true;
    }

    /** Whether this leader must first confirm that its log still holds what lies before the cursor. */
    public boolean needsValidation(Position cursor, int leaderEpoch) {
        return cursor.epoch() != Position.NO_EPOCH && leaderEpoch != NONE && leaderEpoch != validatedEpoch;
    }

    public void validatedUnder(int leaderEpoch) {
        if (leaderEpoch != validatedEpoch && leaderEpoch != NONE) {
            validatedEpoch = leaderEpoch;
            readReplica = NONE;
        }
    }

    /** The follower to read from, or -1 for the leader. */
    public int readReplica(long now) {
        return now < readReplicaUntil ? readReplica : NONE;
    }

    public void readFrom(int replica, long until) {
        readReplica = replica;
        readReplicaUntil = until;
    }

    public void readFromLeader() {
        readReplica = NONE;
    }

    /** The queued bytes end in a header that gives no next offset, so nothing is fetched until they are gone. */
    public void markUnreadable() {
        unreadable = true;
    }

    public boolean endsUnreadable() {
        unreadable = unreadable && feed != null && !feed.isDrained();
        return unreadable;
    }

    /** When a broker last told where the log ends. */
    public long answeredAt() {
        return answeredAt;
    }

    public void answered(long now) {
        answeredAt = now;
    }

    /** Orders partitions for fair fetching: the number is lower for one that has waited longer for data. */
    public long servedTurn() {
        return servedTurn;
    }

    public void served(long turn) {
        servedTurn = turn;
    }

    /** Since when the feed has been seen paused without a break, or {@link LoopClock#NEVER}. */
    public long pausedSince(long now) {
        pausedSince = feed != null && feed.isPaused() ? Math.min(pausedSince, now) : LoopClock.NEVER;
        return pausedSince;
    }
}
