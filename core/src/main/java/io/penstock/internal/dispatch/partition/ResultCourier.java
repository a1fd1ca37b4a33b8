package io.penstock.internal.dispatch.partition;

import io.penstock.internal.dispatch.Tally;
import io.penstock.internal.dispatch.execute.DispatchContext;
import io.penstock.internal.dispatch.produce.ResultRefusedException;
import io.penstock.internal.dispatch.produce.ResultSender;
import io.penstock.internal.dispatch.produce.SendOutcome;
import io.penstock.internal.dispatch.queue.Outbox;
import io.penstock.internal.dispatch.time.Alarm;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/**
 * Takes one member's results to the broker as soon as they are there, at least once. What comes during one round makes up
 * the next. Owned by the control thread, but for the methods of {@link Outbox.Carrier}.
 */
final class ResultCourier implements Outbox.Carrier {

    private final DispatchContext context;
    private final Collection<PartitionAssignment> assignments;
    private final ResultSender sender;
    private final Rounds rounds;
    private final Alarm wake;
    private final List<Trial> trials = new ArrayList<>();

    private record Trial(List<ProducerRecord<byte[], byte[]>> results, CompletableFuture<Boolean> sent) {}

    /** The collection is a live view of the member's assignments. */
    ResultCourier(DispatchContext context, Collection<PartitionAssignment> assignments, ResultSender sender) {
        this.context = context;
        this.assignments = assignments;
        this.sender = sender;
        rounds = new Rounds(context, this::round);
        wake = new Alarm(context.control(), Duration.ZERO, rounds::next);
    }

    Rounds rounds() {
        return rounds;
    }

    @Override
    public void resultsWait(boolean plenty) {
        wake.set();
    }

    @Override
    public CompletableFuture<Boolean> tryOut(List<ProducerRecord<byte[], byte[]>> results) {
        Trial trial = new Trial(results, new CompletableFuture<>());
        context.control().execute(() -> {
            if (rounds.isFailing()) {
                trial.sent().complete(false);
            } else {
                trials.add(trial);
                rounds.next();
            }
        });
        return trial.sent();
    }

    private CompletableFuture<@Nullable String> round() {
        List<Trial> due = new ArrayList<>(trials);
        trials.clear();
        Shipment shipment = new Shipment();
        for (PartitionAssignment assignment : assignments) {
            if (!assignment.results().isSettled()) {
                shipment.add(assignment, assignment.results().seal());
            }
        }
        CompletableFuture<SendOutcome> sent = shipment.results().isEmpty()
                ? CompletableFuture.completedFuture(new SendOutcome.Stored())
                : sender.send(shipment.results());
        return sent.thenComposeAsync(
                outcome -> {
                    String problem = shipment.end(outcome, "Results could not be sent, and are kept");
                    if (problem != null) {
                        due.addAll(trials);
                        trials.clear();
                    }
                    return conduct(due.iterator(), problem == null).<@Nullable String>thenApply(conducted -> problem);
                },
                context.control());
    }

    /** Each goes alone, since a refusal fails its whole batch. In an outage they join the results that wait. */
    private CompletableFuture<Void> conduct(Iterator<Trial> due, boolean brokerAnswers) {
        while (due.hasNext()) {
            Trial trial = due.next();
            if (brokerAnswers && !context.publisher().admits(trial.results())) {
                return sender.tryOut(trial.results())
                        .thenComposeAsync(outcome -> conduct(due, judge(trial, outcome)), context.control());
            }
            trial.sent().complete(false);
        }
        return CompletableFuture.completedFuture(null);
    }

    /** Returns whether the broker has given a verdict. */
    private boolean judge(Trial trial, SendOutcome outcome) {
        if (outcome instanceof SendOutcome.Refused refused) {
            trial.sent()
                    .completeExceptionally(
                            new ResultRefusedException(refused.result().topic(), refused.cause()));
            return true;
        }
        boolean stored = outcome.cause() == null;
        context.tallies().add(Tally.RESULTS, stored ? trial.results().size() : 0);
        trial.sent().complete(stored);
        return stored;
    }
}
