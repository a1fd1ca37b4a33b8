package io.penstock.internal.dispatch.history;

import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Checks that a partition's work ends in time, and that its owner says so whenever it stands still. */
final class LivenessChecker {

    static final Duration STALL_TIMEOUT = Duration.ofSeconds(2);

    /** The engine asks the leader only after 5 s without movement, and a busy machine needs the rest. */
    static final Duration SLACK = Duration.ofSeconds(13);

    static final Duration LONGEST_SILENCE = STALL_TIMEOUT.plus(SLACK);

    /** How long the group may take for what is left when the faults and the traffic have ended. */
    static final Duration TIME_TO_FINISH = Duration.ofSeconds(90);

    /** A member that took no sample for so long was frozen, or got no processor. The slack covers shorter gaps. */
    private static final long LONGEST_GAP_NANOS = Duration.ofSeconds(5).toNanos();

    /** By this time the broker had acknowledged a record just below {@code end}. */
    record Written(long at, int end) {}

    private record Span(long from, long to) {

        boolean isTooLong() {
            return from < to && to - LONGEST_SILENCE.toNanos() > from;
        }

        Span overlap(Span other) {
            return new Span(Math.max(from, other.from), Math.min(to, other.to));
        }
    }

    /** The first example of each violation. */
    final Map<Violation, String> violations = new EnumMap<>(Violation.class);

    private final long deadline;
    private final List<List<StatusSample>> samplesByMember;

    LivenessChecker(long faultsEndedAt, List<List<StatusSample>> samplesByMember) {
        deadline = faultsEndedAt + TIME_TO_FINISH.toNanos();
        this.samplesByMember = samplesByMember;
    }

    void check(int partition, PartitionHistory history, List<Written> written) {
        long[] allBelowFinishedAt = history.allBelowFinishedAt();
        if (allBelowFinishedAt[history.end()] > deadline) {
            violations.putIfAbsent(Violation.LATE, "partition " + partition + " was not finished in time");
        } else if (history.commits().stream()
                .noneMatch(commit -> commit.offset() >= history.end() && commit.seenAt() <= deadline)) {
            violations.putIfAbsent(Violation.LATE, "partition " + partition + " was not committed in time");
        }
        List<Span> stalls = standstills(history, allBelowFinishedAt, written);
        history.attempts().stream()
                .map(attempt -> new Span(attempt.start(), history.finishedAt(attempt.offset())))
                .filter(Span::isTooLong)
                .forEach(stalls::add);
        for (int member = 0; member < samplesByMember.size(); member++) {
            for (Span silence : silences(partition, samplesByMember.get(member))) {
                checkSilence(partition, member, silence, stalls);
            }
        }
    }

    private void checkSilence(int partition, int member, Span silence, List<Span> stalls) {
        stalls.stream()
                .map(silence::overlap)
                .filter(Span::isTooLong)
                .findFirst()
                .ifPresent(span -> violations.putIfAbsent(
                        Violation.SILENT_STALL,
                        "member " + member + " said nothing of partition " + partition + " for "
                                + Duration.ofNanos(span.to() - span.from()) + " from " + span.from()));
    }

    /** The long times in which no record was finished, though the log had one that was not. */
    private static List<Span> standstills(PartitionHistory history, long[] allBelowFinishedAt, List<Written> written) {
        long[] moves = LongStream.concat(
                        IntStream.range(0, history.end()).mapToLong(history::finishedAt),
                        LongStream.of(Long.MIN_VALUE, PartitionHistory.NEVER))
                .sorted()
                .toArray();
        List<Span> found = new ArrayList<>();
        for (int i = 1; i < moves.length; i++) {
            Span pause = new Span(moves[i - 1], moves[i]);
            if (pause.isTooLong()) {
                written.stream()
                        .filter(some -> allBelowFinishedAt[Math.min(some.end(), history.end())] >= pause.to())
                        .findFirst()
                        .ifPresent(first -> found.add(pause.overlap(new Span(first.at(), pause.to()))));
            }
        }
        return found;
    }

    /** Whether these samples would make a standstill of the partition throughout them a silent one. */
    static boolean showASilence(int partition, List<StatusSample> samples) {
        return !silences(partition, samples).isEmpty();
    }

    /** The long times in which the member ran, owned the partition and reported no trouble. */
    private static List<Span> silences(int partition, List<StatusSample> samples) {
        List<Span> found = new ArrayList<>();
        Span current = null;
        for (StatusSample sample : samples) {
            boolean silent = sample.owns(partition) && !sample.alarmed();
            if (current != null && (!silent || sample.at() - current.to() > LONGEST_GAP_NANOS)) {
                found.add(current);
                current = null;
            }
            if (silent) {
                current = new Span(current == null ? sample.at() : current.from(), sample.at());
            }
        }
        if (current != null) {
            found.add(current);
        }
        return found.stream().filter(Span::isTooLong).toList();
    }
}
