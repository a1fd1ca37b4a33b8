package io.penstock.internal.dispatch.offsets;

import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.internal.subscription.Position;
import java.util.ArrayList;
import java.util.List;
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

                assertThat(tracker.progress().position().offset()).isEqualTo(open.isEmpty() ? 5L * step : open.first());
                assertThat(redelivered(tracker, offsets, 0, LIMIT)).isEqualTo(List.copyOf(open));
            }
        }
    }

    @Property(tries = 40, seed = "1")
    void theNextOwnerGetsExactlyTheUnfinishedRecordsWhileTheWindowIsRespected(@ForAll long seed) {
        Random random = new Random(seed);
        int gap = 1 << random.nextInt(12);
        double stuck = Math.pow(0.5, random.nextInt(5));
        OffsetTracker tracker = new OffsetTracker(new Position(0, 0), null);
        tracker.beginRecords(0, 0);
        List<Long> started = new ArrayList<>();
        List<Long> unfinished = new ArrayList<>();
        for (long offset = 0; ; offset += 1 + random.nextInt(gap)) {
            tracker.open(offset);
            tracker.advance(new Position(offset + 1, 0));
            started.add(offset);
            boolean mayRun = tracker.mayRunThrough(offset, 0, LIMIT);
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
        assertThat(redelivered(tracker, started, 0, LIMIT)).isEqualTo(unfinished);

        unfinished.removeIf(offset -> {
            boolean finish = offset < started.get(started.size() - 1) && random.nextBoolean();
            if (finish) {
                tracker.finish(offset);
            }
            return finish;
        });
        assertThat(redelivered(tracker, started, 0, LIMIT)).isEqualTo(unfinished);
    }

    @Test
    void marksThatDoNotFitAreCutFromTheTop() {
        List<Long> offsets = LongStream.range(0, 5000).boxed().toList();
        OffsetTracker tracker = tracking(offsets, 5000);
        offsets.stream().filter(offset -> offset % 2 == 1).forEach(tracker::finish);

        List<Long> again = redelivered(tracker, offsets, 0, 200);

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
        OffsetTracker second =
                new OffsetTracker(first.progress().position(), first.progress().marks());
        second.beginRecords(0, 0);
        LongStream.range(0, 3).forEach(second::open);
        second.advance(new Position(3, 0));
        second.finish(0);

        assertThat(redelivered(second, offsets, 0, LIMIT)).containsExactly(2L, 3L, 4L, 5L, 7L, 9L);
    }

    @Test
    void marksDoNotCoverRecordsWrittenAfterATruncation() {
        List<Long> offsets = List.of(0L, 1L, 2L, 3L);
        OffsetTracker first = tracking(offsets, 4);
        List.of(1L, 2L, 3L).forEach(first::finish);
        OffsetTracker second =
                new OffsetTracker(first.progress().position(), first.progress().marks());

        second.beginRecords(0, 0);
        assertThat(List.of(second.open(0), second.open(1))).containsExactly(true, false);
        second.beginRecords(2, 1);
        assertThat(List.of(second.open(2), second.open(3))).containsExactly(true, true);
    }

    @Test
    void aRewindForgetsTheRecordsAboveIt() {
        OffsetTracker tracker = tracking(LongStream.range(0, 200).boxed().toList(), 200);
        LongStream.range(0, 70).forEach(tracker::finish);

        tracker.rewind(71);
        assertThat(tracker.openCount()).isEqualTo(1);
        tracker.finish(70);

        assertThat(tracker.progress()).isEqualTo(new Progress(new Position(71, 0), null));
    }

    private static OffsetTracker tracking(List<Long> offsets, long end) {
        OffsetTracker tracker = new OffsetTracker(new Position(0, 0), null);
        tracker.beginRecords(0, 0);
        offsets.forEach(tracker::open);
        tracker.advance(new Position(end, 0));
        return tracker;
    }

    /** What the owner after a commit would deliver. */
    private static List<Long> redelivered(OffsetTracker tracker, List<Long> log, int epoch, int maxChars) {
        OffsetAndMetadata commit = tracker.progress().toCommit(TOPIC, maxChars);
        assertThat(commit.metadata().length()).isLessThanOrEqualTo(maxChars);
        OffsetTracker next = new OffsetTracker(
                new Position(commit.offset(), epoch), CommitMetadata.decode(commit.metadata(), TOPIC, commit.offset()));
        next.beginRecords(commit.offset(), epoch);
        return log.stream()
                .filter(offset -> offset >= commit.offset() && next.open(offset))
                .toList();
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
