package io.penstock.internal.dispatch.simulation;

import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.dispatch.ListenerRuntime;
import io.penstock.internal.dispatch.ListenerStatus;
import io.penstock.internal.dispatch.execute.PartitionReport;
import io.penstock.internal.dispatch.progress.CommitMetadata;
import io.penstock.internal.dispatch.simulation.SimulatedLog.Entry;
import io.penstock.internal.subscription.Subscription;
import io.penstock.listener.OnFailure;
import io.penstock.listener.SeekTarget;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the real dispatch logic on one thread, with a fake clock, engine and publisher. The seed chooses the scenario and
 * every interleaving. The ledgers check each call, letter and commit, and this class checks the budget after every step,
 * and liveness and fairness once the disturbances have ended.
 */
public final class Simulation {

    private static final Logger LOG = LoggerFactory.getLogger(Simulation.class);
    static final Duration HAND_OVER_WAIT = Duration.ofMillis(1500);
    private static final Duration STALL_TIMEOUT = Duration.ofMillis(500);
    private static final long DISTURBED_NANOS = Agenda.SECOND;
    /** A partition with a record that could start must move within this time, unless a call hangs. */
    private static final long FAIR_NANOS = 5 * Agenda.SECOND;

    private final Agenda agenda;
    private final Scenario scenario;
    private final SimulatedGroup group;
    private final SimulatedOutput output;
    private final SimulatedListener.Conditions conditions = new SimulatedListener.Conditions();
    private final List<SimulatedProcess> processes = new ArrayList<>();
    private final List<CompletableFuture<?>> requests = new ArrayList<>();
    private int mostParkedKeys;

    /** What a run has done, which is the same whenever its seed is. */
    record Trace(long steps, long nanos, int mostParkedKeys) {}

    private Simulation(long seed) {
        agenda = new Agenda(seed);
        scenario = Scenario.of(agenda.dice);
        group = new SimulatedGroup(agenda, scenario);
        output = new SimulatedOutput(agenda, scenario, group);
    }

    /** Throws an error that names the seed if anything is wrong. */
    static Trace run(long seed) {
        Simulation simulation = new Simulation(seed);
        try {
            return simulation.run();
        } catch (RuntimeException | AssertionError e) {
            throw new AssertionError(
                    "Replay with -Dseed=" + seed + ". After " + simulation.agenda.nanos() / Agenda.MILLISECOND + " ms: "
                            + e.getMessage() + "\n" + simulation.scenario + "\n" + simulation.describe(),
                    e);
        }
    }

    /** The message of the first seed below this one that fails, or null. For a copy of dispatch in another class loader. */
    public static String firstFailure(int seeds) {
        try {
            LongStream.range(0, seeds).forEach(Simulation::run);
            return null;
        } catch (AssertionError e) {
            return e.getMessage();
        }
    }

    private String describe() {
        return processes.stream()
                .map(process -> process.runtime.status())
                .map(status ->
                        status.state() + " " + status.deathCause() + " " + status.problems() + status.partitions())
                .collect(Collectors.joining("\n"));
    }

    private Trace run() {
        int later = scenario.disturbances() == 0 ? 0 : scenario.records() / 4;
        group.logs.forEach(log -> log.append(scenario.records() - later));
        for (int count = scenario.disturbances() == 0 ? 1 : 2; count > 0; count--) {
            SimulatedListener listener = new SimulatedListener(agenda, scenario, conditions, output);
            processes.add(new SimulatedProcess(agenda, scenario, group, listener, settings()));
        }
        processes.get(0).runtime.start();
        if (scenario.disturbances() > 0) {
            for (int i = 0; i < scenario.disturbances(); i++) {
                agenda.after(agenda.dice.nextLong(DISTURBED_NANOS), this::disturb);
            }
            group.logs.forEach(log -> agenda.after(agenda.dice.nextLong(DISTURBED_NANOS), () -> append(log, later)));
            runUntil(DISTURBED_NANOS);
            calmDown();
        }
        if (scenario.metadataChars() == CommitMetadata.DEFAULT_MAX_CHARS) {
            awaitFairProgress(this::isStuck);
            checkThatStallsShow();
        }
        conditions.healed = true;
        awaitFairProgress(entry -> false);
        await("everything is committed", () -> group.logs.stream().allMatch(Simulation::isCommitted));
        await("every request is answered", () -> requests.stream().allMatch(CompletableFuture::isDone));
        await(
                "no memory is held",
                () -> group.members().stream()
                        .allMatch(engine -> engine.member.dispatcher().bytes() == 0));
        processes.forEach(process -> requests.add(process.runtime.stop()));
        await(
                "every thread has ended",
                () -> requests.stream().allMatch(CompletableFuture::isDone)
                        && processes.stream().allMatch(process -> process.threads() == 0));
        return new Trace(agenda.steps(), agenda.nanos(), mostParkedKeys);
    }

    private DispatchSettings settings() {
        return DispatchSettings.builder("simulated", "group", Subscription.topics(List.of("topic")))
                .properties(
                        Map.of("check.crcs", false, "max.poll.interval.ms", (int) HAND_OVER_WAIT.toMillis() * 4 / 3))
                .dispatch(scenario.dispatch())
                .ordering(scenario.ordering())
                .workers(scenario.workers())
                .consumers(scenario.consumers())
                .onFailure(scenario.onFailure())
                .output(new DispatchSettings.Output(null, scenario.isTransactional(), Map.of()))
                .batchMaxSize(6)
                .batchMaxWait(Duration.ofMillis(agenda.oneIn(3) ? 20 : 0))
                .retry(new DispatchSettings.Retry(
                        2, SimulatedListener.FIRST_DELAY, 4, Duration.ofMillis(600), List.of()))
                .breaker(new DispatchSettings.Breaker(true, 5, Duration.ofMillis(300), List.of()))
                .stallTimeout(STALL_TIMEOUT)
                .shutdownWait(HAND_OVER_WAIT)
                .build();
    }

    private static boolean isCommitted(SimulatedLog log) {
        return log.committed != null
                && log.committed.offset() == log.end()
                && log.committed.metadata().isEmpty()
                && log.endOf(log.committed.leaderEpoch().orElse(-1)) >= log.end();
    }

    private boolean isStuck(Entry entry) {
        return entry.fate() == SimulatedLog.Fate.STUCK
                || (entry.fate() == SimulatedLog.Fate.BAD && scenario.onFailure() == OnFailure.RETRY);
    }

    private void append(SimulatedLog log, int records) {
        log.append(records);
        group.logChanged();
    }

    private void disturb() {
        SimulatedLog log = group.logs.get(agenda.dice.nextInt(group.logs.size()));
        SimulatedProcess process = processes.get(agenda.dice.nextInt(processes.size()));
        SimulatedEngine owner = group.owner(log);
        long aWhile = agenda.dice.nextLong(400 * Agenda.MILLISECOND);
        int kind = agenda.dice.nextInt(scenario.publishes() ? 20 : 16);
        LOG.debug("{} ms: disturbance {} for {}", agenda.nanos() / Agenda.MILLISECOND, kind, log.partition);
        switch (kind) {
            case 0, 1 -> group.rebalance(log, false);
            case 2 -> group.rebalance(log, true);
            case 3 -> startOrStop(process);
            case 4 -> process.runtime.pause(List.of(log.partition));
            case 5 -> process.runtime.resume();
            case 6 -> conditions.outageUntil = agenda.nanos() + aWhile;
            case 7 -> conditions.lettersRefusedUntil = agenda.nanos() + aWhile;
            case 8 -> group.refuseCommitsFor(aWhile);
            case 9 -> process.setStageBytes(scenario.stageBytes() / (1 + agenda.dice.nextInt(8)));
            case 10 -> {
                log.expire();
                group.logChanged();
            }
            case 11, 12 -> changePosition(log, owner);
            case 16, 17, 18 -> output.troubleFor(aWhile);
            case 19 -> group.members().forEach(SimulatedEngine::nextGeneration);
            default -> giveUp(log, owner);
        }
    }

    private static void startOrStop(SimulatedProcess process) {
        if (process.runtime.state() == ListenerStatus.State.STOPPED) {
            process.runtime.start();
        } else {
            process.runtime.stop();
        }
    }

    private void changePosition(SimulatedLog log, SimulatedEngine owner) {
        if (scenario.logChanges() == Scenario.LogChanges.CUTS) {
            // A partition that is handed over while it finds its way after a cut has no position to commit.
            if (group.ledger(log) != null) {
                group.ledger(log).excuseRepeats();
            }
            log.cut();
            group.logChanged();
        } else if (owner != null) {
            long target = agenda.dice.nextLong(log.start(), log.end() + 1);
            log.seeks.add(target);
            requests.add(owner.process.runtime.seek(log.partition, SeekTarget.offset(target)));
        }
    }

    private void giveUp(SimulatedLog log, SimulatedEngine owner) {
        Ledger ledger = group.ledger(log);
        // Until a restart is committed, it is open which ledger a request would belong to.
        Entry entry = owner == null || group.isRestarting(log) ? null : owner.process.listener.pickToGiveUp(ledger);
        if (entry == null) {
            return;
        }
        boolean skip = agenda.oneIn(2);
        boolean before = owner.process.listener.requesting(ledger, entry, skip);
        ListenerRuntime runtime = owner.process.runtime;
        CompletableFuture<Void> answer =
                skip ? runtime.skip(log.partition, entry.offset()) : runtime.deadLetter(log.partition, entry.offset());
        if (answer.isCompletedExceptionally() && !before) {
            ledger.refused(entry);
        }
        requests.add(answer.thenRun(() -> ledger.givenUp(entry)));
    }

    private void calmDown() {
        conditions.outageUntil = 0;
        conditions.lettersRefusedUntil = 0;
        group.refuseCommitsFor(0);
        output.troubleFor(0);
        await(
                "the stops have ended",
                () -> processes.stream()
                        .noneMatch(process -> process.runtime.state() == ListenerStatus.State.STOPPING));
        processes.forEach(process -> process.runtime.resume());
        processes.get(0).runtime.start();
        await(
                "the seeks have ended and every partition has an owner",
                () -> group.isSettled() && requests.stream().allMatch(CompletableFuture::isDone));
    }

    /** Runs until only stuck records and those behind them are left. No partition may stand still meanwhile. */
    private void awaitFairProgress(Predicate<Entry> isStuck) {
        int[] passed = new int[group.logs.size()];
        long[] movedAt = new long[passed.length];
        Arrays.fill(movedAt, agenda.nanos());
        for (boolean waiting = true; waiting; ) {
            waiting = false;
            for (SimulatedLog log : group.logs) {
                int number = log.partition.partition();
                Ledger ledger = group.ledger(log);
                Entry startable = ledger == null ? log.entries().get(0) : ledger.firstStartable(isStuck);
                int count = ledger == null ? 0 : ledger.passedCount();
                if (startable == null || count != passed[number]) {
                    passed[number] = count;
                    movedAt[number] = agenda.nanos();
                } else if (agenda.nanos() - Math.max(movedAt[number], conditions.hangingUntil)
                        > patienceFor(startable)) {
                    throw new AssertionError(log.partition + " stands still in front of " + startable);
                }
                waiting |= startable != null;
            }
            if (waiting) {
                runUntil(agenda.nanos() + 100 * Agenda.MILLISECOND);
            }
        }
    }

    /** A record that has failed takes turns with the stuck ones for the circuit breaker's few probes. */
    private long patienceFor(Entry entry) {
        return conditions.failed.contains(entry) ? 4 * FAIR_NANOS : FAIR_NANOS;
    }

    private void checkThatStallsShow() {
        for (SimulatedLog log : group.logs) {
            await("a stuck record shows as a stall", () -> {
                if (!group.ledger(log).hasUnfinished(entry -> isStuck(entry) && !log.isRemoved(entry))) {
                    return true;
                }
                PartitionReport report = group.owner(log).member.report(log.partition);
                mostParkedKeys = Math.max(
                        mostParkedKeys, report == null ? 0 : report.partition().parkedKeys());
                return report != null && report.partition().stalled();
            });
        }
    }

    private void await(String what, BooleanSupplier condition) {
        long deadline = agenda.nanos() + 2 * FAIR_NANOS;
        while (!condition.getAsBoolean()) {
            if (agenda.nanos() > deadline) {
                throw new AssertionError("Waited in vain until " + what);
            }
            runUntil(agenda.nanos() + 50 * Agenda.MILLISECOND);
        }
    }

    private void runUntil(long time) {
        long steps = agenda.steps();
        while (agenda.step(time)) {
            for (SimulatedProcess process : processes) {
                process.wakeThreads();
                if (process.runtime.state() == ListenerStatus.State.DEAD) {
                    throw new AssertionError("The listener has died");
                }
            }
            checkBudget();
            if (agenda.steps() - steps > 200_000) {
                throw new AssertionError("Dispatch spins");
            }
        }
    }

    /** Beyond its allowance a member may hold the batch that came last, an oversized one, and one for a second decoder. */
    private void checkBudget() {
        long histories = 500L * conditions.failed.size();
        // The calls that are under way when the room for results runs out still add theirs.
        long results = scenario.publishes() ? 3 * scenario.stageBytes() + 3 * scenario.largestChunk() : 0;
        long most = scenario.stageBytes() + 3 * scenario.largestChunk() + histories + results;
        for (SimulatedEngine engine : group.members()) {
            long bytes = engine.member.dispatcher().bytes();
            if (bytes > most || bytes < 0) {
                throw new AssertionError("A member holds " + bytes + " bytes, and may hold " + most);
            }
        }
    }
}
