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

/** A group under traffic, the faults that can be done to it, and the check of its history afterwards. */
final class Trial implements AutoCloseable {

    static final int SHORT_SESSION_MS = 2000;

    final Traffic traffic;

    private final KafkaCluster kafka;
    private final Workload workload;
    private final int partitions;
    private final Path directory;
    private final List<Journal> journals = new ArrayList<>();
    private final List<HistoryChecker.Mishap> mishaps = new ArrayList<>();
    private final Map<Integer, ChildJvm> processes = new LinkedHashMap<>();
    private final List<ListenerRuntime> listeners = new ArrayList<>();
    private String classPath = System.getProperty("java.class.path");
    private List<Workload.Shape> shapes = List.of(Workload.Shape.SINGLE);
    private int memoryReports;

    record Verdict(Map<HistoryChecker.Violation, String> violations, long records, long repeats, int deadLetters) {}

    Trial(KafkaCluster kafka, Path directory, String protocol, long seed, Load load) {
        this.kafka = kafka;
        this.directory = directory;
        partitions = load.partitions();
        String topic = kafka.createTopic(partitions);
        kafka.createTopic(new NewTopic(topic + "-dlt", 1, (short) 1));
        workload = new Workload(
                kafka.bootstrapServers(),
                topic,
                KafkaCluster.uniqueName("group"),
                protocol,
                seed,
                load.rarity(),
                load.sessionTimeoutMs());
        traffic = new Traffic(kafka, workload, partitions, load.perSecond());
    }

    record Load(int partitions, int perSecond, int rarity, int sessionTimeoutMs) {}

    /** A broker that may be killed, and that misses a member soon. */
    static KafkaCluster impatientBroker() {
        return KafkaCluster.builder()
                .config("group.consumer.min.session.timeout.ms", "" + SHORT_SESSION_MS)
                .config("group.consumer.session.timeout.ms", "" + SHORT_SESSION_MS)
                .start();
    }

    private static ConditionFactory eventually() {
        return await().atMost(Duration.ofMinutes(2)).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(20));
    }

    void prependToClassPath(Path classes) {
        classPath = classes + java.io.File.pathSeparator + classPath;
    }

    private Path journalFile(int member) {
        return directory.resolve("member-" + member);
    }

    private Workload.Shape shape(int member) {
        return shapes.get(member % shapes.size());
    }

    /** Members take batches, acknowledge and take single records in turn. */
    Trial withEveryShape() {
        shapes = List.of(Workload.Shape.BATCH, Workload.Shape.ACKNOWLEDGING, Workload.Shape.SINGLE);
        return this;
    }

    private Journal newJournal() {
        journals.add(new Journal(journalFile(journals.size())));
        return journals.get(journals.size() - 1);
    }

    ListenerRuntime joinHere(Mode mode) {
        ListenerRuntime listener = workload.start(mode, shape(journals.size()), newJournal());
        listeners.add(listener);
        listener.awaitAssigned(Duration.ofMinutes(1)).join();
        return listener;
    }

    int join(Mode mode) {
        int member = journals.size();
        newJournal();
        List<String> flags = new ArrayList<>(ChildJvm.QUICK_START);
        flags.add("-Xmx192m");
        ChildJvm process = ChildJvm.start(
                classPath,
                flags,
                Workload.class.getName(),
                workload.arguments(mode, shape(member), journalFile(member)));
        processes.put(member, process);
        process.awaitOutput("assigned\n");
        return member;
    }

    List<Integer> members() {
        return List.copyOf(processes.keySet());
    }

    void leave(int member) {
        ChildJvm process = processes.remove(member);
        assertThat(process.isAlive()).as(process::output).isTrue();
        process.stop();
    }

    void kill(int member) {
        ChildJvm process = processes.remove(member);
        assertThat(process.isAlive()).as(process::output).isTrue();
        process.kill();
        mishaps.add(new HistoryChecker.Mishap(member, System.nanoTime()));
    }

    /** For longer than the session lasts. */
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
        long target = traffic.sent() + records;
        eventually().until(() -> traffic.sent() >= target);
    }

    /** Pauses the traffic until the group has committed all of it. */
    void drain() {
        traffic.pause();
        eventually()
                .ignoreExceptions()
                .untilAsserted(() -> IntStream.range(0, partitions)
                        .mapToObj(this::partition)
                        .forEach(partition -> assertThat(kafka.committed(workload.group(), partition))
                                .isEqualTo(kafka.endOffset(partition))));
    }

    /** After a full collection. */
    long heapBytes(int member) throws IOException {
        String label = "heap " + memoryReports++ + " ";
        Files.createFile(Path.of(journalFile(member) + ".memory"));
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
        drain();
        members().forEach(this::leave);
        close();
        for (int member = 0; member < journals.size(); member++) {
            for (long at : journals.get(member).losses()) {
                mishaps.add(new HistoryChecker.Mishap(member, at));
            }
        }
        HistoryChecker checker = new HistoryChecker(ordering, mishaps);
        Map<Integer, List<Integer>> letters = deadLetters();
        long records = 0;
        for (int partition = 0; partition < partitions; partition++) {
            List<Attempt> attempts = new ArrayList<>();
            for (int member = 0; member < journals.size(); member++) {
                attempts.addAll(journals.get(member).attempts(member, partition));
            }
            int end = (int) kafka.endOffset(partition(partition));
            checker.check(end, attempts, letters.getOrDefault(partition, List.of()), traffic.commits.get(partition));
            records += end;
        }
        return new Verdict(
                checker.violations,
                records,
                checker.repeats,
                letters.values().stream().mapToInt(List::size).sum());
    }

    private TopicPartition partition(int number) {
        return new TopicPartition(workload.topic(), number);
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
        listeners.forEach(listener -> listener.stop().join());
        traffic.close();
    }
}
