package io.penstock.internal.support;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What is going wrong right now, by subject. Each is logged when it begins, and once a minute while it
 * lasts. Written by the engine thread; {@link #current} may be read by any.
 */
public final class CurrentProblems {

    private static final Logger LOG = LoggerFactory.getLogger(CurrentProblems.class);
    private static final long LOG_INTERVAL_MS = 60_000;

    /** Longer than any retry cycle: a problem not seen again by then concerns something no longer tried. */
    private static final long FORGET_AFTER_MS = 45_000;

    private record Problem(String message, long seenAt, long loggedAt, boolean ended) {}

    private final String owner;
    private final LoopClock clock;
    private final Consumer<KafkaException> caller;
    private final Map<String, Problem> bySubject = new ConcurrentHashMap<>();

    public CurrentProblems(String owner, LoopClock clock, Consumer<KafkaException> caller) {
        this.owner = owner;
        this.clock = clock;
        this.caller = caller;
    }

    /** Records and logs a problem that retrying may cure. */
    public void report(String subject, String message) {
        long now = clock.now();
        String line = OneLine.of(message);
        Problem earlier = bySubject.get(subject);
        long loggedAt = earlier == null ? now - LOG_INTERVAL_MS : earlier.loggedAt();
        if (now - loggedAt >= LOG_INTERVAL_MS) {
            LOG.warn("[{}] {}; retrying", owner, line);
            loggedAt = now;
            bySubject.values().removeIf(problem -> now - problem.seenAt() > LOG_INTERVAL_MS);
        }
        bySubject.put(subject, new Problem(line, now, loggedAt, false));
    }

    /** Records and logs a problem, and also passes its exception on to the application. */
    public void raise(String subject, KafkaException error) {
        raise(subject, "", error);
    }

    /** As the other {@code raise}, with words on where it happened to go first. */
    public void raise(String subject, String where, KafkaException error) {
        // A refusal is logged even while a lesser problem with the same subject is muted.
        Problem earlier = bySubject.get(subject);
        if (earlier != null && !earlier.message().contains(error.getClass().getSimpleName())) {
            bySubject.remove(subject);
        }
        report(subject, where + Causes.describe(error));
        caller.accept(error);
    }

    public void clear(String subject) {
        Problem problem = bySubject.get(subject);
        if (problem != null && !problem.ended()) {
            // The entry is kept, so that a problem that comes and goes is not logged each time.
            bySubject.put(subject, new Problem(problem.message(), problem.seenAt(), problem.loggedAt(), true));
        }
    }

    /** The current problem with this subject, if there is one. */
    public @Nullable String about(String subject) {
        Problem problem = bySubject.get(subject);
        return problem != null && isCurrent(problem, clock.now()) ? problem.message() : null;
    }

    private static boolean isCurrent(Problem problem, long now) {
        return !problem.ended() && now - problem.seenAt() < FORGET_AFTER_MS;
    }

    public List<String> current(long now) {
        return bySubject.values().stream()
                .filter(problem -> isCurrent(problem, now))
                .map(Problem::message)
                .distinct()
                .sorted()
                .toList();
    }
}
