package io.penstock.benchmarks.side;

import io.penstock.benchmarks.plan.Side.Library;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;

/**
 * A Spring Boot application with actuator and a Prometheus registry. The launcher leaves either Penstock or
 * spring-kafka off its class path, and the other one picks up the listeners.
 */
final class BootSubject implements Subject {

    private final Job job;
    private final ChecksumTotal tally;
    private final int listeners;
    private @Nullable ConfigurableApplicationContext context;

    @EnableAutoConfiguration
    static class Application {}

    /** The first listener is in the job's group, and each further one in a group of its own. */
    BootSubject(Job job, ChecksumTotal tally, int listeners) {
        this.job = job;
        this.tally = tally;
        this.listeners = listeners;
    }

    @Override
    public void start() {
        if (context == null) {
            context = run();
        } else {
            context.start();
        }
        if (publishesWithSpringKafka()) {
            SpringKafkaPublishing.resumeOnceAssigned(context);
        }
    }

    @Override
    public void stop() {
        if (context != null) {
            context.stop();
            if (publishesWithSpringKafka()) {
                SpringKafkaPublishing.container(context).pause();
            }
        }
    }

    private boolean publishesWithSpringKafka() {
        return job.work().publishes() && job.side().library() == Library.SPRING_KAFKA;
    }

    private ConfigurableApplicationContext run() {
        Map<String, Object> properties = new HashMap<>();
        properties.put("spring.main.banner-mode", "off");
        properties.put("spring.main.register-shutdown-hook", "false");
        properties.put("benchmark.topic", job.topic());
        properties.put("benchmark.results", job.resultsTopic());
        var application = new SpringApplicationBuilder(Application.class);
        if (job.side().library() == Library.SPRING_KAFKA) {
            properties.putAll(SpringKafkaSetup.properties(job));
            application.sources(SpringKafkaSetup.class);
        } else {
            properties.putAll(penstockProperties());
        }
        if (publishesWithSpringKafka()) {
            properties.putAll(SpringKafkaPublishing.properties(job));
            application.sources(SpringKafkaPublishing.class);
        }
        properties.putAll(job.side().settings());
        return application
                .properties(properties)
                .initializers((GenericApplicationContext beans) -> registerListeners(beans))
                .run();
    }

    private Map<String, String> penstockProperties() {
        Map<String, String> properties = new HashMap<>();
        job.side()
                .client()
                .forEach((key, value) -> properties.put(
                        key.equals("bootstrap.servers") ? "penstock.bootstrap-servers" : "penstock.properties." + key,
                        value));
        job.side().producer().forEach((key, value) -> properties.put("penstock.producer." + key, value));
        for (int i = 0; i < listeners; i++) {
            properties.put("penstock.listeners.listener" + i + "-on.group-id", group(i));
        }
        return properties;
    }

    private void registerListeners(GenericApplicationContext beans) {
        for (int i = 0; i < listeners; i++) {
            Object listener = listener(beans, group(i));
            var definition = new RootBeanDefinition(listener.getClass());
            definition.setInstanceSupplier(() -> listener);
            beans.registerBeanDefinition("listener" + i, definition);
        }
    }

    private Object listener(GenericApplicationContext beans, String group) {
        if (publishesWithSpringKafka()) {
            return SpringKafkaPublishing.listener(job, tally, beans);
        }
        return job.work().publishes()
                ? PublishingListeners.create(job.work(), tally)
                : Listeners.create(job.work(), tally, group);
    }

    private String group(int listener) {
        return listener == 0 ? job.group() : job.group() + "-" + listener;
    }
}
