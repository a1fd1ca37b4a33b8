package io.penstock.internal.dispatch.history;

import static io.penstock.internal.dispatch.history.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.internal.dispatch.ListenerRuntime;
import io.penstock.internal.dispatch.Mode;
import io.penstock.listener.Ordering;
import io.penstock.testkit.ChildJvm;
import io.penstock.testkit.KafkaClients;
import io.penstock.testkit.KafkaCluster;
import io.penstock.testkit.KafkaProxy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.MemberToRemove;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;
import org.apache.kafka.common.TopicPartition;
import org.awaitility.core.ConditionTimeoutException;

/** A group under traffic, the faults that can be done to it, and the check of its history afterwards. */
final class Trial implements AutoCloseable {

    static final int SHORT_SESSION_MS = 2000;

    final KafkaClients kafka;
    final Workload workload;
    final Traffic traffic;
    final Switches switches;
    final GroupWatch group;

    private final List<MemberSetup> setups = new ArrayList<>();
    private final List<Journal> journals = new ArrayList<>();
    private final List<Mishap> mishaps = new ArrayList<>();
    private final Map<Integer, ChildJvm> processes = new LinkedHashMap<>();
    private final Map<Integer, KafkaProxy> proxies = new HashMap<>();
    private final List<ListenerRuntime> listeners = new ArrayList<>();
    private String classPath = System.getProperty("java.class.path");
    private List<Workload.Shape> shapes = List.of(Workload.Shape.SINGLE);
    private int memoryReports;

    Trial(KafkaClients kafka, Path directory, String protocol, long seed, Load load) {
        this.kafka = kafka;
        switches = new Switches(directory);
        short replicas = (short) kafka.bootstrapServers().split(",").length;
        String topic = kafka.createTopic(new NewTopic(KafkaCluster.uniqueName("topic"), load.partitions(), replicas));
        workload = new Workload(
                kafka.bootstrapServers(),
                topic,
                KafkaCluster.uniqueName("group"),
                protocol,
                seed,
                load.rarity(),
                load.sessionTimeoutMs(),
                directory,
                load.publishing());
        kafka.createTopic(new NewTopic(workload.deadLetters().topic(), 1, replicas));
        if (workload.publishes()) {
            kafka.createTopic(new NewTopic(workload.outputTopic(), Workload.OUTPUT_PARTITIONS, replicas));
        }
        traffic = new Traffic(kafka, workload, load);
        group = new GroupWatch(traffic);
    }

    record Load(
            int partitions, int perSecond, int valueBytes, int rarity, int sessionTimeoutMs, Publishing publishing) {

        Load(int partitions, int perSecond, int valueBytes, int rarity, int sessionTimeoutMs) {
            this(partitions, perSecond, valueBytes, rarity, sessionTimeoutMs, Publishing.NONE);
        }

        Load publishing(Publishing promised) {
            return new Load(partitions, perSecond, valueBytes, rarity, sessionTimeoutMs, promised);
        }
    }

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

    void prependToClassPath(Path classes) {
        classPath = classes + java.io.File.pathSeparator + classPath;
    }

    private Workload.Shape shape(int member) {
        return shapes.get(member % shapes.size());
    }

    /** Members take batches, acknowledge and take single records in turn. Those with results do not acknowledge. */
    Trial withEveryShape() {
        shapes = workload.publishes()
                ? List.of(Workload.Shape.BATCH, Workload.Shape.SINGLE)
                : List.of(Workload.Shape.BATCH, Workload.Shape.ACKNOWLEDGING, Workload.Shape.SINGLE);
        return this;
    }

    private int newMember(MemberSetup setup) {
        int member = journals.size();
        journals.add(new Journal(workload.journalFile(member)));
        setups.add(setup);
        return member;
    }

    /** No fault is done to a member in this JVM, so it is patient. */
    ListenerRuntime joinHere(Mode mode) {
        int member = newMember(MemberSetup.of(mode).asPatient());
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
        String servers = workload.servers();
        if (workload.publishes()) {
            proxies.put(member, new KafkaProxy(servers));
            servers = proxy(member).bootstrapServers();
        }
        processes.put(
                member,
                ChildJvm.start(
                        classPath,
                        flags,
                        Workload.class.getName(),
                        workload.arguments(servers, member, setup, shape(member))));
        return member;
    }

    void awaitAssigned(int member) {
        processes.get(member).awaitOutput("assigned\n");
        traffic.liftLimit();
    }

    MemberSetup setup(int member) {
        return setups.get(member);
    }

    /** Each process that publishes reaches the brokers through a proxy of its own. */
    KafkaProxy proxy(int member) {
        return proxies.get(member);
    }

    Journal journal(int member) {
        return journals.get(member);
    }

    List<Integer> members() {
        return List.copyOf(processes.keySet());
    }

    void leave(int member) {
        ChildJvm process = processes.remove(member);
        assertThat(process.isAlive()).as(process::output).isTrue();
        process.stop();
        forget(member, process);
    }

    /** What its proxy holds never reaches the broker. */
    void kill(int member) {
        ChildJvm process = processes.remove(member);
        assertThat(process.isAlive()).as(process::output).isTrue();
        process.kill();
        noteMishap(member);
        forget(member, process);
    }

    void noteMishap(int member) {
        mishaps.add(new Mishap(member, System.nanoTime()));
    }

    /** Prints the member's log, because a violation names members by number, and their logs are deleted with this JVM. */
    private void forget(int member, ChildJvm process) {
        Optional.ofNullable(proxies.remove(member)).ifPresent(KafkaProxy::close);
        System.out.printf("Member %d, %s, %s:%n", member, setup(member), shape(member));
        // Stack traces are left out.
        process.output().lines().filter(line -> !line.startsWith("\t")).forEach(System.out::println);
    }

    /** Returns when the group has dropped the member, which is still frozen. */
    void freezePastItsSession(int member) {
        noteMishap(member);
        processes.get(member).freeze();
        group.awaitAbsence(member);
    }

    void thaw(int member) {
        processes.get(member).thaw();
        noteMishap(member);
    }

    /** Removes a static member from the group, as an operator would. */
    void expel(int member) {
        noteMishap(member);
        List<MemberToRemove> removed = List.of(new MemberToRemove(setup(member).instanceId()));
        kafka.admin()
                .removeMembersFromConsumerGroup(workload.group(), new RemoveMembersFromConsumerGroupOptions(removed))
                .all()
                .toCompletionStage()
                .toCompletableFuture()
                .join();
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
                mishaps.add(new Mishap(member, at));
            }
        }
        return Verdict.of(traffic, journals, mishaps, ordering, faultsEndedAt);
    }

    List<TopicPartition> partitions() {
        return traffic.partitions();
    }

    @Override
    public void close() {
        processes.values().forEach(ChildJvm::close);
        processes.forEach(this::forget);
        listeners.forEach(listener -> listener.stop().join());
        traffic.close();
    }
}
