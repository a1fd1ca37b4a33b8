package io.penstock.benchmarks;

import io.penstock.annotation.ConsumerListener;
import io.penstock.benchmarks.plan.Side.Library;
import io.penstock.benchmarks.side.Job;
import io.penstock.benchmarks.side.Result;
import io.penstock.benchmarks.side.SideMain;
import io.penstock.client.PenstockConsumer;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.springframework.boot.kafka.autoconfigure.KafkaAutoConfiguration;
import org.springframework.kafka.annotation.KafkaListener;
import tools.jackson.databind.json.JsonMapper;

/** Runs a job in a JVM of its own. */
final class SideLauncher {

    private final Options options;

    SideLauncher(Options options) {
        this.options = options;
    }

    /** Throws {@link IllegalStateException} if the side fails, as it does when its count or checksum is off. */
    Result run(String name, Job job) throws IOException, InterruptedException {
        Path directory = Files.createDirectories(options.out.resolve("sides"));
        Path jobFile = directory.resolve(name + ".job.json");
        Path resultFile = directory.resolve(name + ".result.json");
        Path log = directory.resolve(name + ".log");
        JsonMapper.shared().writeValue(jobFile, job);

        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(options.jvmFlags);
        if (options.jfr) {
            command.add("-XX:StartFlightRecording=settings=profile,filename=" + directory.resolve(name + ".jfr"));
            command.addAll(List.of("-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints"));
        }
        command.addAll(
                List.of("-cp", classPath(job), SideMain.class.getName(), jobFile.toString(), resultFile.toString()));
        Process process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        Thread reaper = new Thread(process::destroyForcibly);
        Runtime.getRuntime().addShutdownHook(reaper);
        try {
            long patienceMillis = 180_000L + 2L * job.warmMillis() + 10L * job.passes() * job.passMillis();
            if (!process.waitFor(patienceMillis, TimeUnit.MILLISECONDS) || process.exitValue() != 0) {
                throw new IllegalStateException(name + " failed; see " + log);
            }
        } finally {
            process.destroyForcibly();
            Runtime.getRuntime().removeShutdownHook(reaper);
        }
        return JsonMapper.shared().readValue(resultFile, Result.class);
    }

    /** Leaves out the other side's auto-configuration, as an application that chose one of the two would. */
    private String classPath(Job job) {
        List<Path> entries = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .map(entry -> Path.of(entry).toAbsolutePath().normalize())
                .collect(Collectors.toCollection(ArrayList::new));
        if (!job.side().penstock()) {
            entries.remove(home(ConsumerListener.class));
        } else {
            entries.removeAll(List.of(home(KafkaListener.class), home(KafkaAutoConfiguration.class)));
        }
        if (job.side().usesBaseline()) {
            Path checkout = options.baseline.orElseThrow();
            entries.set(entries.indexOf(home(PenstockConsumer.class)), checkout.resolve("core/target/classes"));
            entries.set(
                    entries.indexOf(home(ConsumerListener.class)), checkout.resolve("autoconfigure/target/classes"));
        }
        if (job.side().library() == Library.PARALLEL_CONSUMER) {
            // It delivers nothing on Boot's kafka-clients, so it gets the release that it was built for.
            Path ownClients = home(SideLauncher.class).resolveSibling("parallel-consumer/kafka-clients.jar");
            entries.set(entries.indexOf(home(KafkaConsumer.class)), ownClients);
        }
        return entries.stream().map(Path::toString).collect(Collectors.joining(File.pathSeparator));
    }

    private static Path home(Class<?> type) {
        return Path.of(URI.create(
                type.getProtectionDomain().getCodeSource().getLocation().toString()));
    }
}
