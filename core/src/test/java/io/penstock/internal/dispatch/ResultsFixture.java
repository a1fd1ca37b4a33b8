package io.penstock.internal.dispatch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.testkit.KafkaCluster;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.config.ConfigResource;

/** Adds a topic for results, and listeners that publish to it. */
abstract class ResultsFixture extends ListenerFixture {

    final String output = KafkaCluster.uniqueName("results");

    interface Results {
        List<ProducerRecord<byte[], byte[]>> of(Seen seen) throws Exception;
    }

    void createOutput(Map<String, String> config) {
        kafka.createTopic(new NewTopic(output, 1, (short) 1).configs(config));
    }

    void setOnOutput(String key, String value) throws Exception {
        kafka.admin()
                .incrementalAlterConfigs(Map.of(
                        new ConfigResource(ConfigResource.Type.TOPIC, output),
                        List.of(new AlterConfigOp(new ConfigEntry(key, value), AlterConfigOp.OpType.SET))))
                .all()
                .get();
    }

    DispatchSettings.Builder publishing(Mode mode, boolean transactional) {
        return publishing(mode, transactional, Map.of());
    }

    DispatchSettings.Builder publishing(Mode mode, boolean transactional, Map<String, Object> producer) {
        return settings(mode).output(new DispatchSettings.Output(output, transactional, producer));
    }

    ProducerRecord<byte[], byte[]> result(String key, String value) {
        return new ProducerRecord<>(output, key == null ? null : key.getBytes(UTF_8), value.getBytes(UTF_8));
    }

    List<ProducerRecord<byte[], byte[]>> copyOf(Seen seen) {
        return List.of(result(seen.key(), seen.value()));
    }

    RecordHandler copying() {
        return returning(this::copyOf);
    }

    RecordHandler returning(Results results) {
        return publishing(
                call -> {
                    Seen seen = Seen.of(call, 0);
                    List<ProducerRecord<byte[], byte[]>> made = results.of(seen);
                    handled.add(seen);
                    return CompletableFuture.completedFuture(made);
                },
                false);
    }

    static RecordHandler publishing(RecordHandler handler, boolean batches) {
        return new RecordHandler() {
            @Override
            public CompletionStage<?> handle(Call call) throws Throwable {
                return handler.handle(call);
            }

            @Override
            public boolean takesBatches() {
                return batches;
            }

            @Override
            public boolean publishes() {
                return true;
            }
        };
    }

    List<Long> numbersIn(String name) {
        return kafka.readCommitted(name).stream()
                .map(record -> Long.valueOf(Seen.text(record.value()).trim()))
                .toList();
    }

    void assertPublishedOnceAndInKeyOrder(List<Long> expected) {
        List<ConsumerRecord<byte[], byte[]>> found = kafka.readCommitted(output);
        Function<ConsumerRecord<byte[], byte[]>, Long> number =
                record -> Long.valueOf(Seen.text(record.value()).trim());
        assertThat(found.stream().map(number).sorted().toList()).isEqualTo(expected);
        found.stream()
                .collect(Collectors.groupingBy(
                        record -> Seen.text(record.key()), Collectors.mapping(number, Collectors.toList())))
                .forEach((key, numbers) -> assertThat(numbers).as(key).isSorted());
    }

    static List<Long> without(List<Long> numbers, long... left) {
        return numbers.stream()
                .filter(number -> Arrays.stream(left).noneMatch(each -> each == number))
                .toList();
    }
}
