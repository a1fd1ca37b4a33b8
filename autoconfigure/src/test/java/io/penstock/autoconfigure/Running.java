package io.penstock.autoconfigure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import io.penstock.container.ListenerRegistry;
import io.penstock.testkit.KafkaCluster;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.awaitility.core.ConditionFactory;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.context.LifecycleAutoConfiguration;
import org.springframework.boot.autoconfigure.context.PropertyPlaceholderAutoConfiguration;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.jackson.autoconfigure.JacksonAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;

/**
 * An application with a topic and a group of its own on a real broker. Annotations name the topic as {@code ${topic}}.
 */
final class Running implements AutoCloseable {

    static final Duration PATIENCE = Duration.ofSeconds(60);

    final KafkaCluster kafka;
    final String topic;
    final String group = KafkaCluster.uniqueName("group");

    private final Map<String, Object> properties = new HashMap<>();
    private ConfigurableApplicationContext context;

    Running() {
        this(KafkaCluster.shared(), 1);
    }

    Running(KafkaCluster kafka, int partitions) {
        this.kafka = kafka;
        this.topic = kafka.createTopic(partitions);
        with("topic", topic).with("penstock.group-id", group);
        with("spring.kafka.bootstrap-servers", kafka.bootstrapServers());
    }

    @ImportAutoConfiguration({
        PenstockAutoConfiguration.class,
        JacksonAutoConfiguration.class,
        LifecycleAutoConfiguration.class,
        PropertyPlaceholderAutoConfiguration.class,
        SslAutoConfiguration.class
    })
    static class Base {}

    static ConditionFactory eventually() {
        return await().atMost(PATIENCE).pollInterval(Duration.ofMillis(20));
    }

    Running with(String key, Object value) {
        properties.put(key, value.toString());
        return this;
    }

    Running start(Class<?>... beans) {
        return start(builder -> {}, beans);
    }

    Running start(Consumer<SpringApplicationBuilder> more, Class<?>... beans) {
        SpringApplicationBuilder builder = new SpringApplicationBuilder(Base.class)
                .sources(beans)
                .web(WebApplicationType.NONE)
                .bannerMode(Banner.Mode.OFF)
                .logStartupInfo(false)
                .registerShutdownHook(false)
                .properties(properties);
        more.accept(builder);
        context = builder.run();
        return this;
    }

    ConfigurableApplicationContext context() {
        return context;
    }

    <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    ListenerRegistry registry() {
        return bean(ListenerRegistry.class);
    }

    TopicPartition partition() {
        return new TopicPartition(topic, 0);
    }

    long committed() {
        return kafka.committed(group, partition());
    }

    /** Sends values without keys to partition 0. */
    Running send(String... values) {
        kafka.sendAll(Arrays.stream(values).map(value -> record(null, value)).toList());
        return this;
    }

    /** @param headers names and values in turn */
    ProducerRecord<byte[], byte[]> record(Object key, Object value, Object... headers) {
        ProducerRecord<byte[], byte[]> record = new ProducerRecord<>(topic, 0, bytes(key), bytes(value));
        for (int i = 0; i < headers.length; i += 2) {
            record.headers().add((String) headers[i], bytes(headers[i + 1]));
        }
        return record;
    }

    @SafeVarargs
    final Running send(ProducerRecord<byte[], byte[]>... records) {
        kafka.sendAll(List.of(records));
        return this;
    }

    Running catchUp() {
        registry().awaitCaughtUp(PATIENCE);
        return this;
    }

    static byte[] bytes(Object content) {
        return content instanceof String text ? text.getBytes(UTF_8) : (byte[]) content;
    }

    @Override
    public void close() {
        if (context != null) {
            context.close();
        }
    }
}
