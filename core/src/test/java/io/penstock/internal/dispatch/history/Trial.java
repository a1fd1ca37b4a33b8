package io.penstock.internal.dispatch.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.penstock.internal.dispatch.DeadLetters;
import io.penstock.internal.dispatch.ListenerRuntime;
import io.penstock.internal.dispatch.Mode;
import io.penstock.listener.Ordering;
import io.penstock.testkit.ChildJvm;
import io.penstock.testkit.KafkaCluster;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.awaitility.core.ConditionFactory;
import org.awaitility.core.ConditionTimeoutException;

/** A group under traffic, the faults that can be done to it, and the check of its history afterwards. */
final class Trial implements AutoCloseable {

    static final int SHORT_SESSION_MS = 2000;

    final Workload workload;
    final Traffic traffic;
    final Switches switches;

    private final KafkaCluster kafka;
    private final int partitions;
    private final List<MemberSetup> setups = new ArrayList<>();
    private final List<Journal> journals = new ArrayList<>();
    private final List<HistoryChecker.Mishap> mishaps = new ArrayList<>();
    private final Map<Integer, ChildJvm> processes = new LinkedHashMap<>();
    private final List<ListenerRuntime> listeners = new ArrayList<>();
    private String classPath = System.getProperty("java.class.path");
    private List<Workload.Shape> shapes = List.of(Workload.Shape.SINGLE);
    private int memoryReports;

    /** The undeliverable offsets are those of aborted records and of transactions' markers. */
    record Verdict(
            Map<Violation, String> violations,
            long records,
            long undeliverable,
            long repeats,
            int deadLetters,
            Parking parking) {}

    Trial(KafkaCluster kafka, Path directory, String protocol, long seed, Load load) {
        this.kafka = kafka;
        switches = new Switches(directory);
        partitions = load.partitions();
        short replicas = (short) kafka.brokers().size();
        String topic = kafka.createTopic(new NewTopic(KafkaCluster.uniqueName("topic"), partitions, replicas));
        kafka.createTopic(new NewTopic(topic + "-dlt", 1, replicas));
        workload = new Workload(
                kafka.bootstrapServers(),
                topic,
                KafkaCluster.uniqueName("group"),
                protocol,
                seed,
                load.rarity(),
                load.sessionTimeoutMs(),
                directory);
        traffic = new Traffic(kafka, workload, load);
    }

    record Load(int partitions, int perSecond, int valueBytes, int rarity, int sessionTimeoutMs) {}

    /** A broker that may be killed, and that misses a member soon. */
    static KafkaCluster impatientBroker() {
        return brokers(1, SHORT_SESSION_MS);
    }

    static KafkaCluster brokers(int count, int sessionTimeoutMs) {
        return KafkaCluster.builder()
                .brokers(count)
                .config("group.consumer.min.session.timeout.ms", "" + sessionTimeoutMs)
                .config("group.consumer.session.timeout.ms", "" + sessionTimeoutMs)
                .start();
    }

    static ConditionFactory eventually() {
        return await().atMost(Duration.ofMinutes(2)).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(20));
    }

    void prependToClassPath(Path classes) {
        classPath = classes + java.io.File.pathSeparator + classPath;
    }

    private Workload.Shape shape(int member) {
        return shapes.get(member % shapes.size());
    }

    /** Members take batches, acknowledge and take single records in turn. */
    Trial withEveryShape() {
        shapes = List.of(Workload.Shape.BATCH, Workload.Shape.ACKNOWLEDGING, Workload.Shape.SINGLE);
        return this;
    }

    private int newMember(MemberSetup setup) {
        int member = journals.size();
        journals.add(new Journal(workload.journalFile(member)));
        setups.add(setup);
        return member;
    }

    ListenerRuntime joinHere(Mode mode) {
        int member = newMember(MemberSetup.of(mode));
        ListenerRuntime listener = workload.start(member, setup(member), shape(member));
        listeners.add(listener);
        listener.awaitAssigned(Duration.ofMinutes(1)).join();
        return listener;
    }

    int join(Mode mode) {
        return join(MemberSetup.of(mode));
    }

    int join(MemberSetup setup) {
        int member = launch(setup);
        awaitAssigned(member);
        return member;
    }

    /** Starts a member's process, and does not wait for it. */
    int launch(MemberSetup setup) {
        int member = newMember(setup);
        traffic.limitToAFewSeconds();
        List<String> flags = new ArrayList<>(ChildJvm.QUICK_START);
        flags.addAll(setup.jvmFlags());
        flags.add("-XX:+ExitOnOutOfMemoryError");
        processes.put(
                member,
                ChildJvm.start(
                        classPath, flags, Workload.class.getName(), workload.arguments(member, setup, shape(member))));
        return member;
    }

    void awaitAssigned(int member) {
        processes.get(member).awaitOutput("assigned\n");
        traffic.liftLimit();
    }

    MemberSetup setup(int member) {
        return setups.get(member);
    }

    boolean hasAlarmedSince(int member, long time) {
        return journals.get(member).statusSamples().stream().anyMatch(sample -> sample.at() > time && sample.alarmed());
    }

    List<Integer> members() {
        return List.copyOf(processes.keySet());
    }

    void leave(int member) {
        ChildJvm process = processes.remove(member);
        assertThat(process.isAlive()).as(process::output).isTrue();
        process.stop();
        printOutput(member, process);
    }

    void kill(int member) {
        ChildJvm process = processes.remove(member);
        assertThat(process.isAlive()).as(process::output).isTrue();
        process.kill();
        mishaps.add(new HistoryChecker.Mishap(member, System.nanoTime()));
        printOutput(member, process);
    }

    /** A violation names members by number, and their own logs are deleted with this JVM. */
    private void printOutput(int member, ChildJvm process) {
        System.out.printf("Member %d, %s, %s:%n", member, setup(member), shape(member));
        // Stack traces are left out.
        process.output().lines().filter(line -> !line.startsWith("\t")).forEach(System.out::println);
    }

    /** For longer than a short session lasts. */
    void freeze(int member) throws InterruptedException {
        mishaps.add(new HistoryChecker.Mishap(member, System.nanoTime()));
        processes.get(member).freeze();
        Thread.sleep(SHORT_SESSION_MS + 500);
        processes.get(member).thaw();
        mishaps.add(new HistoryChecker.Mishap(member, System.nanoTime()));
    }

    void killBroker() {
        kafka.killAll();
        kafka.startAll();
    }

    /** Lets so many more records be written, so that the next fault meets work in progress. */
    void letPass(long records) {
        traffic.liftLimit();
        long target = traffic.sent() + records;
        eventually().until(() -> traffic.sent() >= target);
    }

    /** Pauses the traffic until the group has committed all of it. */
    void drain() {
        traffic.pause();
        eventually()
                .atMost(LivenessChecker.TIME_TO_FINISH)
                .ignoreExceptions()
                .untilAsserted(() -> partitions()
                        .forEach(partition -> assertThat((long) traffic.latestCommit(partition.partition())
                                        .offset())
                                .isEqualTo(kafka.endOffset(partition))));
    }

    /** After a full collection. */
    long heapBytes(int member) throws IOException {
        String label = "heap " + memoryReports++ + " ";
        Files.createFile(workload.memoryRequest(member));
        java.util.regex.Pattern line = java.util.regex.Pattern.compile(label + "(\\d+) bytes");
        return Long.parseLong(eventually()
                .until(
                        () -> line.matcher(processes.get(member).output())
                                .results()
                                .findFirst(),
                        Optional::isPresent)
                .orElseThrow()
                .group(1));
    }

    Verdict finish(Ordering ordering) {
        traffic.pause();
        long faultsEndedAt = System.nanoTime();
        try {
            drain();
        } catch (ConditionTimeoutException late) {
            // The verdict will say so, along with whatever else went wrong.
            System.out.println(late.getMessage());
        }
        members().forEach(this::leave);
        close();
        for (int member = 0; member < journals.size(); member++) {
            for (long at : journals.get(member).losses()) {
                mishaps.add(new HistoryChecker.Mishap(member, at));
            }
        }
        return judge(ordering, faultsEndedAt);
    }

    private Verdict judge(Ordering ordering, long faultsEndedAt) {
        HistoryChecker checker = new HistoryChecker(ordering, mishaps);
        LivenessChecker liveness = new LivenessChecker(
                faultsEndedAt, journals.stream().map(Journal::statusSamples).toList());
        Map<Integer, List<Integer>> letters = deadLetters();
        Parking parking = Parking.NONE;
        long offsets = 0;
        long records = 0;
        for (TopicPartition partition : partitions()) {
            int number = partition.partition();
            PartitionHistory history = historyOf(partition);
            checker.check(history, letters.getOrDefault(number, List.of()));
            liveness.check(number, history, traffic.written(number));
            parking = parking.plus(Parking.in(history));
            offsets += history.end();
            records +=
                    IntStream.range(0, history.end()).filter(history::isRecord).count();
        }
        Map<Violation, String> violations = new EnumMap<>(checker.violations);
        violations.putAll(liveness.violations);
        int letterCount = letters.values().stream().mapToInt(List::size).sum();
        return new Verdict(violations, records, offsets - records, checker.repeats, letterCount, parking);
    }

    private PartitionHistory historyOf(TopicPartition partition) {
        List<Attempt> attempts = new ArrayList<>();
        for (int member = 0; member < journals.size(); member++) {
            attempts.addAll(journals.get(member).attempts(member, partition.partition()));
        }
        return new PartitionHistory(
                CommittedLog.keys(kafka, partition), attempts, traffic.commits(partition.partition()));
    }

    List<TopicPartition> partitions() {
        return IntStream.range(0, partitions)
                .mapToObj(number -> new TopicPartition(workload.topic(), number))
                .toList();
    }

    /** Original offsets by original partition. */
    private Map<Integer, List<Integer>> deadLetters() {
        Map<Integer, List<Integer>> letters = new HashMap<>();
        for (ConsumerRecord<byte[], byte[]> letter : DeadLetters.of(kafka, workload.topic())) {
            int partition = ByteBuffer.wrap(letter.headers()
                            .lastHeader("kafka_dlt-original-partition")
                            .value())
                    .getInt();
            long offset = ByteBuffer.wrap(letter.headers()
                            .lastHeader("kafka_dlt-original-offset")
                            .value())
                    .getLong();
            letters.computeIfAbsent(partition, number -> new ArrayList<>()).add((int) offset);
        }
        return letters;
    }

    @Override
    public void close() {
        processes.values().forEach(ChildJvm::close);
        processes.forEach(this::printOutput);
        listeners.forEach(listener -> listener.stop().join());
        traffic.close();
    }
}
