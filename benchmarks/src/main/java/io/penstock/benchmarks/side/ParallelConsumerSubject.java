package io.penstock.benchmarks.side;

import static java.util.Objects.requireNonNull;

import io.confluent.parallelconsumer.PCRetriableException;
import io.confluent.parallelconsumer.ParallelConsumerOptions;
import io.confluent.parallelconsumer.ParallelConsumerOptions.CommitMode;
import io.confluent.parallelconsumer.ParallelConsumerOptions.ProcessingOrder;
import io.confluent.parallelconsumer.ParallelStreamProcessor;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.jspecify.annotations.Nullable;

/** Confluent's Parallel Consumer in key order, calling the same methods as the annotated listeners. */
final class ParallelConsumerSubject implements Subject {

    private final Job job;
    private final ChecksumTotal tally;
    private @Nullable ParallelStreamProcessor<String, String> processor;

    ParallelConsumerSubject(Job job, ChecksumTotal tally) {
        this.job = job;
        this.tally = tally;
    }

    @Override
    public void start() {
        Map<String, Object> config = new HashMap<>(job.side().client());
        config.put("group.id", job.group());
        config.put("enable.auto.commit", false);
        config.put("auto.offset.reset", "earliest");
        Map<String, String> settings = job.side().settings();
        var options = ParallelConsumerOptions.<String, String>builder()
                .consumer(new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer()))
                .ordering(ProcessingOrder.KEY)
                .maxConcurrency(Integer.parseInt(requireNonNull(settings.get("workers"))))
                // Otherwise a long backlog is logged record by record.
                .thresholdForTimeSpendInQueueWarning(Duration.ofHours(1))
                .retryDelayProvider(failed -> Duration.ZERO);
        if (settings.containsKey("buffer")) {
            options.messageBufferSize(Integer.parseInt(settings.get("buffer")));
        }
        if (job.work().publishes()) {
            options.producer(transactionalProducer())
                    .commitMode(CommitMode.PERIODIC_TRANSACTIONAL_PRODUCER)
                    .allowEagerProcessingDuringTransactionCommit(Boolean.parseBoolean(settings.get("eager")));
        }
        processor = ParallelStreamProcessor.createEosStreamProcessor(options.build());
        processor.subscribe(List.of(job.topic()));
        if (job.work().publishes()) {
            var listener = PublishingListeners.ofText(job.work(), tally);
            String topic = job.resultsTopic();
            processor.pollAndProduce(
                    context -> new ProducerRecord<>(topic, context.key(), listener.on(context.value())));
        } else {
            var listener = (Listeners.OfString) Listeners.create(job.work(), tally, job.group());
            processor.poll(context -> call(listener, context.value()));
        }
    }

    @Override
    public void stop() {
        requireNonNull(processor).closeDontDrainFirst();
    }

    private KafkaProducer<String, String> transactionalProducer() {
        Map<String, Object> config = new HashMap<>(job.side().producer());
        config.put("bootstrap.servers", job.servers());
        config.put("transactional.id", job.group());
        return new KafkaProducer<>(config, new StringSerializer(), new StringSerializer());
    }

    private static void call(Listeners.OfString listener, String value) {
        try {
            listener.on(value);
        } catch (Listeners.PlannedFailure e) {
            // The one exception that Parallel Consumer retries without logging it.
            throw new PCRetriableException(e);
        }
    }
}
