package io.penstock.internal.dispatch.simulation;

import io.penstock.internal.subscription.Position;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** The broker and its coordinator: the logs, who owns each, and the ledger of each ownership. */
final class SimulatedGroup {

    final List<SimulatedLog> logs = new ArrayList<>();
    private final Agenda agenda;
    private final Scenario scenario;
    private final List<SimulatedEngine> members = new ArrayList<>();
    private final SimulatedEngine[] owners;
    private final Ledger[] ledgers;
    private final boolean[] moving;
    private final Ledger[] inTransaction;
    private final boolean[] restarting;
    private long refusingCommitsUntil;

    SimulatedGroup(Agenda agenda, Scenario scenario) {
        this.agenda = agenda;
        this.scenario = scenario;
        for (int number = 0; number < scenario.partitions(); number++) {
            logs.add(new SimulatedLog(number, scenario, agenda.dice));
        }
        owners = new SimulatedEngine[logs.size()];
        ledgers = new Ledger[logs.size()];
        moving = new boolean[logs.size()];
        inTransaction = new Ledger[logs.size()];
        restarting = new boolean[logs.size()];
    }

    SimulatedLog log(TopicPartition partition) {
        return logs.get(partition.partition());
    }

    List<SimulatedEngine> members() {
        return members;
    }

    /** Null while it has none. */
    SimulatedEngine owner(SimulatedLog log) {
        return owners[log.partition.partition()];
    }

    /** That of its present or last owner. */
    Ledger ledger(SimulatedLog log) {
        return ledgers[log.partition.partition()];
    }

    void join(SimulatedEngine member) {
        members.add(member);
        assignOrphans();
    }

    void leave(SimulatedEngine member) {
        members.remove(member);
        for (int number = 0; number < owners.length; number++) {
            if (owners[number] == member) {
                released(number);
            }
        }
    }

    /** Takes the partition from its owner and gives it to any member, which may be the same. */
    void rebalance(SimulatedLog log, boolean lost) {
        int number = log.partition.partition();
        SimulatedEngine owner = owners[number];
        if (owner == null || moving[number]) {
            return;
        }
        moving[number] = true;
        Ledger ledger = ledgers[number];
        if (lost) {
            ledger.excuseRepeats();
        }
        (lost ? owner.lose(log.partition) : owner.revoke(log.partition)).thenRun(() -> {
            if (owners[number] == owner && moving[number]) {
                released(number);
            }
        });
    }

    private void released(int number) {
        restarting[number] = false;
        owners[number] = null;
        moving[number] = false;
        ledgers[number].end();
        agenda.after(agenda.hiccup(), this::assignOrphans);
    }

    private void assignOrphans() {
        for (SimulatedLog log : logs) {
            int number = log.partition.partition();
            if (owners[number] == null && !members.isEmpty()) {
                owners[number] = members.get(agenda.dice.nextInt(members.size()));
                begin(Ledger.after(ledgers[number], log, scenario));
                owners[number].assign(log);
            }
        }
    }

    private void begin(Ledger ledger) {
        int number = ledger.log.partition.partition();
        ledgers[number] = ledger;
        owners[number].process.listener.follow(ledger);
    }

    /** Dispatch's own seeks carry a leader epoch, except after a cut, and no seed has both cuts and users' seeks. */
    void moved(SimulatedEngine member, TopicPartition partition, Position position) {
        if (position.epoch() == Position.NO_EPOCH && scenario.logChanges() == Scenario.LogChanges.SEEKS) {
            SimulatedLog log = log(partition);
            ledger(log).end();
            Ledger next = new Ledger(log, scenario, log.finishedBy(new OffsetAndMetadata(position.offset())));
            // The hand-over may have begun, and then the seek may not be committed.
            if (moving[partition.partition()] || member.process.isStopping()) {
                next.excuseRepeats();
            }
            begin(next);
        }
    }

    void commit(TopicPartition partition, OffsetAndMetadata commit) {
        ledgers[partition.partition()].committed(commit);
        log(partition).committed = commit;
    }

    /** A transaction that begins now speaks of the present ledger, even if a seek comes before its end. */
    void beginTransaction(TopicPartition partition) {
        inTransaction[partition.partition()] = ledgers[partition.partition()];
    }

    void commitTransaction(TopicPartition partition, OffsetAndMetadata commit) {
        int number = partition.partition();
        if (restarting[number]) {
            restarting[number] = false;
            if (inTransaction[number] == ledgers[number]) {
                ledgers[number].end();
                begin(new Ledger(log(partition), scenario, log(partition).finishedBy(commit)));
                ledgers[number].excuseRepeats();
            }
        } else {
            inTransaction[number].committed(commit);
        }
        log(partition).committed = commit;
    }

    /** Dispatch is about to go back to the partition's last commit. It commits that again before the first call. */
    void expectRestart(TopicPartition partition) {
        restarting[partition.partition()] = owners[partition.partition()] != null;
        ledgers[partition.partition()].excuseRepeats();
    }

    void commitIfUnchanged(TopicPartition partition, OffsetAndMetadata commit) {
        OffsetAndMetadata stored = log(partition).committed;
        if (restarting[partition.partition()]
                && stored != null
                && stored.offset() == commit.offset()
                && stored.metadata().equals(commit.metadata())) {
            commitTransaction(partition, commit);
        }
    }

    boolean isRestarting(SimulatedLog log) {
        return restarting[log.partition.partition()];
    }

    /** As on a real coordinator, a current generation passes whatever partitions it commits. */
    boolean isCurrent(ConsumerGroupMetadata identity) {
        return members.stream().anyMatch(member -> member.identity().equals(identity));
    }

    int metadataChars() {
        return scenario.metadataChars();
    }

    void refuseCommitsFor(long nanos) {
        refusingCommitsUntil = agenda.nanos() + nanos;
    }

    boolean refusesCommits() {
        return agenda.nanos() < refusingCommitsUntil;
    }

    void excuseRepeats() {
        Arrays.stream(ledgers).filter(Objects::nonNull).forEach(Ledger::excuseRepeats);
    }

    boolean isSettled() {
        return IntStream.range(0, owners.length).allMatch(number -> owners[number] != null && !moving[number]);
    }

    void logChanged() {
        members.forEach(SimulatedEngine::wake);
    }
}
