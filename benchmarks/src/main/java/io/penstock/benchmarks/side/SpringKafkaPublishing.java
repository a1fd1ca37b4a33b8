package io.penstock.benchmarks.side;

import io.penstock.benchmarks.data.Order;
import io.penstock.benchmarks.plan.Work;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.core.ProducerFactory;
import org.springframework.kafka.listener.ConcurrentMessageListenerContainer;
import org.springframework.kafka.support.serializer.JacksonJsonSerializer;
import org.springframework.messaging.handler.annotation.SendTo;

/** What a spring-kafka application declares, beyond {@link SpringKafkaSetup}, to publish results. */
public final class SpringKafkaPublishing {

    static Map<String, String> properties(Job job) {
        String producer = "spring.kafka.producer.";
        Map<String, String> properties = new HashMap<>();
        job.side().producer().forEach((key, value) -> properties.put(producer + "properties." + key, value));
        properties.put("benchmark.start-paused", "true");
        if (job.work() == Work.COPY_JSON) {
            properties.put(producer + "value-serializer", JacksonJsonSerializer.class.getName());
            properties.put(producer + "properties.spring.json.add.type.headers", "false");
        }
        return properties;
    }

    static Object listener(Job job, ChecksumTotal tally, BeanFactory beans) {
        if (job.work() == Work.COPY_JSON) {
            UnaryOperator<Order> call = new PublishingListeners.OfJson(tally)::on;
            return new OfBatch<>(beans, job.group(), job.resultsTopic(), call);
        }
        UnaryOperator<String> call = PublishingListeners.ofText(job.work(), tally)::on;
        return "batch".equals(job.side().settings().get("spring.kafka.listener.type"))
                ? new OfBatch<>(beans, job.group(), job.resultsTopic(), call)
                : new OfSendTo(job.group(), call);
    }

    static ConcurrentMessageListenerContainer<?, ?> container(BeanFactory beans) {
        return (ConcurrentMessageListenerContainer<?, ?>) beans.getBean(KafkaListenerEndpointRegistry.class)
                .getListenerContainers()
                .iterator()
                .next();
    }

    /** Consumers start paused. Otherwise the first could begin alone, and the rebalance would be timed. */
    static void resumeOnceAssigned(BeanFactory beans) {
        var container = container(beans);
        ChecksumTotal.await(
                () -> (int) container.getContainers().stream()
                        .filter(consumer -> {
                            Collection<TopicPartition> assigned = consumer.getAssignedPartitions();
                            return assigned != null && !assigned.isEmpty();
                        })
                        .count(),
                container.getConcurrency());
        container.resume();
    }

    /** Penstock does not time each send, so the template need not either. */
    @Bean
    KafkaTemplate<?, ?> kafkaTemplate(ProducerFactory<?, ?> producers) {
        KafkaTemplate<?, ?> template = new KafkaTemplate<>(producers);
        template.setMicrometerEnabled(false);
        return template;
    }

    public record OfBatch<V>(BeanFactory beans, String group, String topic, UnaryOperator<V> call) {
        @KafkaListener(topics = Listeners.TOPIC, groupId = Listeners.GROUP)
        public void on(List<ConsumerRecord<String, V>> records) {
            @SuppressWarnings("unchecked")
            KafkaTemplate<String, V> template = beans.getBean(KafkaTemplate.class);
            for (ConsumerRecord<String, V> record : records) {
                template.send(topic, record.key(), call.apply(record.value()));
            }
            if (!template.isTransactional()) {
                // Offsets are committed next, and must not get ahead of the results.
                template.flush();
            }
        }
    }

    public record OfSendTo(String group, UnaryOperator<String> call) {
        @KafkaListener(topics = Listeners.TOPIC, groupId = Listeners.GROUP)
        @SendTo(PublishingListeners.RESULTS)
        public String on(String value) {
            return call.apply(value);
        }
    }
}
