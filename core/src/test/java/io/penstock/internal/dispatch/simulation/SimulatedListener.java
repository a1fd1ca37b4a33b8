package io.penstock.internal.dispatch.simulation;

import io.penstock.internal.dispatch.Call;
import io.penstock.internal.dispatch.RecordHandler;
import io.penstock.internal.dispatch.produce.FailureDescription;
import io.penstock.internal.dispatch.produce.Publisher;
import io.penstock.internal.dispatch.produce.ResultSender;
import io.penstock.internal.dispatch.produce.TransactionSender;
import io.penstock.internal.dispatch.simulation.SimulatedLog.Entry;
import io.penstock.internal.record.RecordBlock;
import io.penstock.listener.Acknowledgment;
import io.penstock.listener.RecordInfo;
import java.net.ConnectException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One process's listener and publisher. It fails as its records' fates say, and reports all to the ledgers. */
final class SimulatedListener implements RecordHandler, Publisher {

    private static final Logger LOG = LoggerFactory.getLogger(SimulatedListener.class);
    static final Duration FIRST_DELAY = Duration.ofMillis(40);
    private static final long HANG_NANOS = 3 * Agenda.SECOND;

    private static final Exception BAD = withoutTrace(new IllegalStateException("bad"));
    private static final Exception UNREACHABLE = withoutTrace(new ConnectException("unreachable"));

    private final Agenda agenda;
    private final Scenario scenario;
    private final Conditions conditions;
    private final SimulatedOutput output;
    private final Ledger[] ledgers;
    private final List<Visit> open = new ArrayList<>();
    /** The ledger under which each record was last called or given up, since its letter may come after a seek. */
    private final Map<Entry, Ledger> lastLedgers = new IdentityHashMap<>();

    private Visit returning;

    /** What the world outside does to all listeners. */
    static final class Conditions {

        long outageUntil;
        long hangingUntil;
        long lettersRefusedUntil;
        boolean healed;
        final Set<Entry> failed = Collections.newSetFromMap(new IdentityHashMap<>());
        final Set<Entry> visited = Collections.newSetFromMap(new IdentityHashMap<>());
    }

    /** One call, from its start until its outcome is known. */
    final class Visit {

        private final List<Entry> entries = new ArrayList<>();
        private final List<Ledger> under = new ArrayList<>();
        private Exception error;
        private long nanos;
        private boolean interrupted;
        private boolean abandoned;

        /** How long its thread is busy with it. */
        long threadNanos() {
            return scenario.completion() == Scenario.Completion.RETURN ? nanos : agenda.hiccup();
        }

        /** Returns whether the call ends at once. Some notice an interrupt, and some carry on, as a slow query does. */
        boolean interrupt() {
            interrupted = true;
            boolean noticed = agenda.oneIn(2);
            error = noticed ? UNREACHABLE : error;
            return noticed;
        }
    }

    SimulatedListener(Agenda agenda, Scenario scenario, Conditions conditions, SimulatedOutput output) {
        this.output = output;
        this.agenda = agenda;
        this.scenario = scenario;
        this.conditions = conditions;
        ledgers = new Ledger[scenario.partitions()];
    }

    private static Exception withoutTrace(Exception error) {
        error.setStackTrace(new StackTraceElement[0]);
        return error;
    }

    void follow(Ledger ledger) {
        ledgers[ledger.log.partition.partition()] = ledger;
    }

    @Override
    public boolean takesBatches() {
        return scenario.batches();
    }

    @Override
    public boolean acknowledges() {
        return scenario.completion() == Scenario.Completion.ACKNOWLEDGMENT;
    }

    @Override
    public boolean publishes() {
        return scenario.publishes();
    }

    /** A thread has claimed this call. */
    Visit begin(Call call) {
        Visit visit = new Visit();
        visit.nanos = scenario.callNanos() / 2 + agenda.dice.nextLong(scenario.callNanos());
        for (int i = 0; i < call.size(); i++) {
            RecordInfo record = call.info(i);
            Ledger ledger = ledgers[record.partition()];
            Entry entry = ledger.log.entryOf(record);
            ledger.callBegins(entry, record.attempt(), visit.entries);
            checkOverlap(entry, ledger);
            visit.entries.add(entry);
            visit.under.add(ledger);
            lastLedgers.put(entry, ledger);
            befall(visit, entry, ledger);
        }
        LOG.debug(
                "{} ms: call for {} will take {} ns and throw {}",
                agenda.nanos() / Agenda.MILLISECOND,
                visit.entries,
                visit.nanos,
                String.valueOf(visit.error));
        open.add(visit);
        return visit;
    }

    private void checkOverlap(Entry entry, Ledger ledger) {
        for (Visit other : open) {
            for (int i = 0; i < other.entries.size() && !other.abandoned; i++) {
                if (other.under.get(i).log == ledger.log && ledger.isSameLane(other.entries.get(i), entry)) {
                    throw new AssertionError(entry + " starts while " + other.entries.get(i) + " is running");
                }
            }
        }
    }

    private void befall(Visit visit, Entry entry, Ledger ledger) {
        boolean first = conditions.visited.add(entry);
        if (agenda.nanos() < conditions.outageUntil
                || (entry.fate() == SimulatedLog.Fate.STUCK && !conditions.healed)) {
            visit.error = UNREACHABLE;
        } else if (entry.fate() == SimulatedLog.Fate.FAILS_ONCE && first) {
            visit.error = UNREACHABLE;
        } else if (entry.fate() == SimulatedLog.Fate.BAD && !conditions.healed && visit.error == null) {
            visit.error = BAD;
        } else if (entry.fate() == SimulatedLog.Fate.HANGS && first) {
            visit.nanos = HANG_NANOS;
            conditions.hangingUntil = agenda.nanos() + HANG_NANOS;
            // A hand-over, a seek or an operator stops waiting for it before it ends.
            agenda.after(Simulation.HAND_OVER_WAIT.toNanos() - 50 * Agenda.MILLISECOND, () -> {
                visit.abandoned = true;
                visit.under.forEach(Ledger::excuseRepeats);
            });
        }
    }

    /** The thread is about to call {@link #handle} for this visit, which then ends at once. */
    void returning(Visit visit) {
        returning = visit;
    }

    @Override
    public CompletionStage<?> handle(Call call) throws Exception {
        Visit visit = returning;
        Scenario.Completion completion = scenario.completion();
        if (completion == Scenario.Completion.STAGE) {
            CompletableFuture<Object> stage = new CompletableFuture<>();
            agenda.after(visit.nanos, () -> {
                end(visit, false);
                if (visit.error == null) {
                    stage.complete(resultsOf(visit));
                } else {
                    stage.completeExceptionally(visit.error);
                }
            });
            return stage;
        }
        if (completion == Scenario.Completion.ACKNOWLEDGMENT && visit.error == null) {
            acknowledgeLater(visit, call.acknowledgment());
            return returned(visit);
        }
        end(visit, false);
        if (visit.error != null) {
            throw visit.error;
        }
        return returned(visit);
    }

    private CompletionStage<?> returned(Visit visit) {
        return scenario.publishes() ? CompletableFuture.completedFuture(resultsOf(visit)) : null;
    }

    private List<ProducerRecord<byte[], byte[]>> resultsOf(Visit visit) {
        return !scenario.publishes()
                ? null
                : IntStream.range(0, visit.entries.size())
                        .mapToObj(i -> output.result(
                                visit.under.get(i),
                                visit.entries.get(i),
                                () -> visit.error == null && !open.contains(visit)))
                        .toList();
    }

    private void acknowledgeLater(Visit visit, Acknowledgment acknowledgment) {
        boolean cumulative = scenario.acknowledgesCumulatively();
        if (cumulative) {
            end(visit, true);
        }
        agenda.after(visit.nanos, () -> {
            if (!cumulative) {
                end(visit, false);
            } else if (!visit.interrupted) {
                for (int i = 0; i < visit.entries.size(); i++) {
                    visit.under.get(i).acknowledged(visit.entries.get(i));
                }
            }
            if (!(cumulative && visit.interrupted)) {
                acknowledgment.acknowledge();
            }
        });
    }

    private void end(Visit visit, boolean awaitsAcknowledgment) {
        open.remove(visit);
        for (int i = 0; i < visit.entries.size(); i++) {
            Entry entry = visit.entries.get(i);
            Ledger ledger = visit.under.get(i);
            if (visit.error != null) {
                conditions.failed.add(entry);
            }
            boolean requested = canSucceedAlone(visit) && ledger.wasRequested(entry);
            if (visit.abandoned) {
                // Nobody may be waiting for it any more, so it may count as finished, or not.
                ledger.endedInDoubt(entry, visit.error == null);
            } else if (visit.error == null && (!visit.interrupted || requested)) {
                ledger.succeeded(entry, awaitsAcknowledgment && !visit.interrupted);
            } else if (visit.error != null && visit.entries.size() == 1) {
                ledger.failedAlone(entry);
            }
        }
    }

    private boolean canSucceedAlone(Visit visit) {
        return visit.entries.size() == 1 || !scenario.publishes();
    }

    /** A record that is in a call, or one of the first few that are not finished. Null if there is none. */
    Entry pickToGiveUp(Ledger ledger) {
        Stream<Entry> inCalls =
                open.stream().filter(visit -> visit.under.get(0) == ledger).map(visit -> visit.entries.get(0));
        Stream<Entry> unfinished = ledger.log.entries().stream().filter(entry -> !ledger.isPassed(entry));
        List<Entry> choices = Stream.concat(inCalls, unfinished.limit(4))
                .filter(entry -> ledger.log.epoch() == 0)
                .toList();
        return choices.isEmpty() ? null : choices.get(agenda.dice.nextInt(choices.size()));
    }

    /** An operator is about to give this record up. Returns whether one has asked for that before. */
    boolean requesting(Ledger ledger, Entry entry, boolean skip) {
        boolean before = ledger.wasRequested(entry);
        ledger.requested(entry, skip);
        lastLedgers.put(entry, ledger);
        conditions.failed.add(entry);
        return before;
    }

    /** The interrupt came after the call had returned, and dispatch cannot know that it did no harm. */
    void interruptedAfterItsEnd(Visit visit) {
        for (int i = 0; i < visit.entries.size() && visit.error == null && !open.contains(visit); i++) {
            if (!canSucceedAlone(visit) || !visit.under.get(i).wasRequested(visit.entries.get(i))) {
                visit.under.get(i).takeBackSuccess(visit.entries.get(i));
            }
        }
    }

    @Override
    public CompletableFuture<List<ProducerRecord<byte[], byte[]>>> sendLetter(
            RecordBlock block, int index, RecordInfo info, FailureDescription diagnosis) {
        CompletableFuture<List<ProducerRecord<byte[], byte[]>>> done = new CompletableFuture<>();
        Entry entry = ledgers[info.partition()].log.entryOf(info);
        Ledger ledger = lastLedgers.get(entry);
        ledger.letterSent(entry);
        agenda.after(agenda.hiccup() + Agenda.MILLISECOND, () -> {
            if (agenda.nanos() < conditions.lettersRefusedUntil) {
                done.completeExceptionally(UNREACHABLE);
            } else {
                if (block.timestamp(index) != info.timestamp() && !ledger.isOver()) {
                    throw new AssertionError("The bytes of " + entry + " changed before its letter was stored");
                }
                ledger.givenUp(entry);
                if (scenario.isTransactional()) {
                    done.complete(List.of(output.result(ledger, entry, () -> true)));
                } else {
                    ledger.log.published[entry.id()]++;
                    done.complete(List.of());
                }
            }
        });
        return done;
    }

    @Override
    public boolean admits(List<ProducerRecord<byte[], byte[]>> results) {
        return scenario.completion() == Scenario.Completion.ACKNOWLEDGMENT || !agenda.oneIn(10);
    }

    @Override
    public CompletableFuture<Boolean> check(List<ProducerRecord<byte[], byte[]>> results) {
        CompletableFuture<Boolean> inDoubt = new CompletableFuture<>();
        agenda.after(agenda.hiccup(), () -> inDoubt.complete(agenda.oneIn(2)));
        return inDoubt;
    }

    @Override
    public ResultSender resultSender(String clientId) {
        return output;
    }

    @Override
    public TransactionSender transactionSender(String clientId, String instanceId) {
        return output;
    }

    @Override
    public CompletableFuture<Void> close() {
        return CompletableFuture.completedFuture(null);
    }
}
