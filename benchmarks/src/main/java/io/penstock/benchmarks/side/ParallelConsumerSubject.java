package io.penstock.benchmarks.side;

import static java.util.Objects.requireNonNull;

import io.confluent.parallelconsumer.PCRetriableException;
import io.confluent.parallelconsumer.ParallelConsumerOptions;
import io.confluent.parallelconsumer.ParallelConsumerOptions.ProcessingOrder;
import io.confluent.parallelconsumer.ParallelStreamProcessor;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.jspecify.annotations.Nullable;

/** Confluent's Parallel Consumer in key order, calling the same methods as the annotated listeners. */
final class ParallelConsumerSubject implements Subject {

    private final Job job;
    private final Listeners.OfString listener;
    private @Nullable ParallelStreamProcessor<String, String> processor;

    ParallelConsumerSubject(Job job, ChecksumTotal tally) {
        this.job = job;
        this.listener = (Listeners.OfString) Listeners.create(job.work(), tally, job.group());
    }

    @Override
    public void start() {
        Map<String, Object> config = new HashMap<>(job.side().client());
        config.put("group.id", job.group());
        config.put("enable.auto.commit", false);
        Map<String, String> settings = job.side().settings();
        var options = ParallelConsumerOptions.<String, String>builder()
                .consumer(new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer()))
                .ordering(ProcessingOrder.KEY)
                .maxConcurrency(Integer.parseInt(requireNonNull(settings.get("workers"))))
                .retryDelayProvider(failed -> Duration.ZERO);
        if (settings.containsKey("buffer")) {
            options.messageBufferSize(Integer.parseInt(settings.get("buffer")));
        }
        processor = ParallelStreamProcessor.createEosStreamProcessor(options.build());
        processor.subscribe(List.of(job.topic()));
        processor.poll(context -> call(context.value()));
    }

    @Override
    public void stop() {
        requireNonNull(processor).closeDontDrainFirst();
    }

    private void call(String value) {
        try {
            listener.on(value);
        } catch (Listeners.PlannedFailure e) {
            // The one exception that Parallel Consumer retries without logging it.
            throw new PCRetriableException(e);
        }
    }
}
