package io.penstock.internal.dispatch.progress;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.internal.subscription.Position;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeSet;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OffsetTrackerTest {

    private static final Uuid TOPIC = new Uuid(1, 2);
    private static final long STUCK = 7;
    private static final int LIMIT = CommitMetadata.DEFAULT_MAX_CHARS;

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 63, 1000})
    void commitsTheLowestUnfinishedOffsetInEveryOrderOfCompletion(int step) {
        List<Long> offsets = LongStream.range(0, 5).map(i -> i * step).boxed().toList();
        for (List<Long> order : permutations(offsets)) {
            OffsetTracker tracker = tracking(offsets, 5L * step);
            TreeSet<Long> open = new TreeSet<>(offsets);
            for (long offset : order) {
                tracker.finish(offset);
                open.remove(offset);

                assertThat(tracker.progress(List.of()).position().offset())
                        .isEqualTo(open.isEmpty() ? 5L * step : open.first());
                assertThat(redelivered(tracker, offsets, LIMIT)).isEqualTo(List.copyOf(open));
            }
        }
    }

    @Property(tries = 40, seed = "1")
    void theNextOwnerGetsExactlyTheUnfinishedRecordsWhileTheWindowIsRespected(@ForAll long seed) {
        Random random = new Random(seed);
        int gap = 1 << random.nextInt(12);
        double stuck = Math.pow(0.5, random.nextInt(5));
        OffsetTracker tracker = new OffsetTracker(new Position(0, 0), null, () -> LIMIT, false);
        List<Long> started = new ArrayList<>();
        List<Long> unfinished = new ArrayList<>();
        for (long offset = 0; ; offset += 1 + random.nextInt(gap)) {
            read(tracker, List.of(offset), offset + 1);
            started.add(offset);
            boolean mayRun = tracker.clearThrough(offset, 0);
            if (mayRun && random.nextDouble() >= stuck * 0.9) {
                tracker.finish(offset);
            } else {
                unfinished.add(offset);
            }
            if (!mayRun) {
                break;
            }
        }
        assertThat(unfinished).hasSizeGreaterThan(1000);
        assertThat(redelivered(tracker, started, LIMIT)).isEqualTo(unfinished);

        unfinished.removeIf(offset -> {
            boolean finish = offset < started.get(started.size() - 1) && random.nextBoolean();
            if (finish) {
                tracker.finish(offset);
            }
            return finish;
        });
        assertThat(redelivered(tracker, started, LIMIT)).isEqualTo(unfinished);
    }

    @Test
    void marksThatDoNotFitAreCutFromTheTop() {
        List<Long> offsets = LongStream.range(0, 5000).boxed().toList();
        OffsetTracker tracker = tracking(offsets, 5000);
        offsets.stream().filter(offset -> offset % 2 == 1).forEach(tracker::finish);

        List<Long> again = redelivered(tracker, offsets, 200);

        assertThat(again)
                .containsAll(offsets.stream().filter(offset -> offset % 2 == 0).toList())
                .doesNotContain(1L, 501L)
                .contains(4999L);
    }

    @Test
    void inheritedMarksArePassedOnBeforeTheyAreReached() {
        List<Long> offsets = LongStream.range(0, 10).boxed().toList();
        OffsetTracker first = tracking(offsets, 10);
        List.of(1L, 6L, 8L).forEach(first::finish);

        OffsetTracker second = successorOf(first, LIMIT);
        read(second, List.of(0L, 1L, 2L), 3);
        second.finish(0);

        assertThat(redelivered(second, offsets, LIMIT)).containsExactly(2L, 3L, 4L, 5L, 7L, 9L);
    }

    @Test
    void aLaterEpochBelowTheMarksShowsThatTheLogWasCut() {
        OffsetTracker first = tracking(List.of(0L, 1L, 2L, 3L), 4);
        List.of(1L, 2L, 3L).forEach(first::finish);

        OffsetTracker second = successorOf(first, LIMIT);

        assertThat(second.contradicts(2, 0)).isFalse();
        assertThat(second.contradicts(2, 1)).isTrue();
        assertThat(second.contradicts(4, 1)).isFalse();
    }

    @Test
    void aRecordThatLeftMemoryIsWantedAgainAndOneThatLeftTheLogIsNot() {
        OffsetTracker tracker = tracking(List.of(0L, 1L, 2L), 3);
        tracker.finish(0);
        tracker.unload(1, KeyHash.NO_KEY, false);
        tracker.unload(2, KeyHash.NO_KEY, false);
        assertThat(tracker.nextWanted()).isEqualTo(1);

        assertThat(read(tracker, List.of(0L, 2L), 3)).containsExactly(2L);
        assertThat(tracker.finishedOffset()).isEqualTo(2);
    }

    @Test
    void aParkedKeyTakesTheSameRoomHoweverManyRecordsFollowIt() {
        OffsetTracker tracker = tracking(List.of(0L), 1);
        assertThat(tracker.park(Map.of(STUCK, new long[] {0}))).isTrue();
        int chars =
                tracker.progress(List.of()).toCommit(TOPIC, LIMIT).metadata().length();

        List<Long> log = LongStream.range(0, 100_000).boxed().toList();
        read(tracker, log.subList(1, log.size()), log.size()).forEach(tracker::finish);

        assertThat(tracker.progress(List.of()).toCommit(TOPIC, LIMIT).metadata())
                .hasSize(chars);
        assertThat(tracker.unfinishedCount()).isEqualTo(10_000);
        assertThat(redelivered(tracker, log, LIMIT))
                .isEqualTo(log.stream().filter(offset -> offset % 10 == 0).toList());
    }

    @Test
    void theLimitOfParkedKeysLeavesRoomForThousandsOfRecordsUnderWay() {
        OffsetTracker tracker = tracking(LongStream.range(0, 101).boxed().toList(), 101);
        LongStream.range(0, 100)
                .forEach(offset -> assertThat(tracker.park(Map.of(-1 - offset, new long[] {offset})))
                        .isTrue());
        assertThat(tracker.park(Map.of(-500L, new long[] {100}))).isFalse();
        tracker.finish(100);

        long far = 1L << 40;
        read(tracker, LongStream.range(far, far + 5000).boxed().toList(), far + 5000);

        assertThat(tracker.clearThrough(far + 4999, 100)).isTrue();
    }

    private static OffsetTracker tracking(List<Long> offsets, long end) {
        OffsetTracker tracker = new OffsetTracker(new Position(0, 0), null, () -> LIMIT, false);
        read(tracker, offsets, end);
        return tracker;
    }

    private static List<Long> read(OffsetTracker tracker, List<Long> offsets, long end) {
        return read(tracker, offsets, end, 1);
    }

    /** Returns the records that are to be kept in memory. Every tenth has the key that may be parked. */
    private static List<Long> read(OffsetTracker tracker, List<Long> offsets, long end, int window) {
        tracker.beginStretch(offsets.get(0));
        List<Long> kept = new ArrayList<>();
        for (long offset : offsets) {
            if (tracker.register(offset, offset % 10 == 0 ? STUCK : 1, window) == OffsetTracker.Registration.KEEP) {
                kept.add(offset);
            }
        }
        tracker.endStretch(new Position(end, 0));
        return kept;
    }

    private static OffsetTracker successorOf(OffsetTracker tracker, int maxChars) {
        OffsetAndMetadata commit = tracker.progress(List.of()).toCommit(TOPIC, maxChars);
        assertThat(commit.metadata().length()).isLessThanOrEqualTo(maxChars);
        Marks marks = CommitMetadata.decode(commit.metadata(), TOPIC, commit.offset());
        return new OffsetTracker(new Position(commit.offset(), 0), marks, () -> maxChars, false);
    }

    /** What the owner after a commit would deliver. */
    private static List<Long> redelivered(OffsetTracker tracker, List<Long> log, int maxChars) {
        return read(successorOf(tracker, maxChars), log, log.get(log.size() - 1) + 1, Integer.MAX_VALUE);
    }

    private static List<List<Long>> permutations(List<Long> items) {
        if (items.isEmpty()) {
            return List.of(List.of());
        }
        return items.stream()
                .flatMap(head -> permutations(items.stream()
                                .filter(item -> !item.equals(head))
                                .toList())
                        .stream()
                        .map(rest ->
                                Stream.concat(Stream.of(head), rest.stream()).toList()))
                .toList();
    }
}
