package io.penstock.autoconfigure;

import io.penstock.listener.FailurePolicy;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** A policy bean that notes every failure, retries a passing one at once, and skips a permanent one. */
class Failures implements FailurePolicy {

    final List<Failure> all = new CopyOnWriteArrayList<>();

    @Override
    public Decision decide(Failure failure) {
        all.add(failure);
        return failure.permanent() ? Decision.skip() : Decision.retryAfter(Duration.ofMillis(1));
    }

    List<String> messages() {
        return all.stream()
                .sorted(Comparator.comparingLong(failure -> failure.record().offset()))
                .map(failure -> failure.error().getMessage())
                .toList();
    }
}
