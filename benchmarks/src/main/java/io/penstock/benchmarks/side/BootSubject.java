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
        if (context != null) {
            context.start();
            return;
        }
        Map<String, Object> properties = new HashMap<>();
        properties.put("spring.main.banner-mode", "off");
        properties.put("spring.main.register-shutdown-hook", "false");
        properties.put("benchmark.topic", job.topic());
        var application = new SpringApplicationBuilder(Application.class);
        if (job.side().library() == Library.SPRING_KAFKA) {
            properties.putAll(SpringKafkaSetup.properties(job));
            application.sources(SpringKafkaSetup.class);
        } else {
            properties.putAll(penstockProperties());
        }
        properties.putAll(job.side().settings());
        context = application
                .properties(properties)
                .initializers((GenericApplicationContext beans) -> registerListeners(beans))
                .run();
    }

    @Override
    public void stop() {
        if (context != null) {
            context.stop();
        }
    }

    private Map<String, String> penstockProperties() {
        Map<String, String> properties = new HashMap<>();
        job.side()
                .client()
                .forEach((key, value) -> properties.put(
                        key.equals("bootstrap.servers") ? "penstock.bootstrap-servers" : "penstock.properties." + key,
                        value));
        for (int i = 0; i < listeners; i++) {
            properties.put("penstock.listeners.listener" + i + "-on.group-id", group(i));
        }
        return properties;
    }

    private void registerListeners(GenericApplicationContext beans) {
        for (int i = 0; i < listeners; i++) {
            Object listener = Listeners.create(job.work(), tally, group(i));
            var definition = new RootBeanDefinition(listener.getClass());
            definition.setInstanceSupplier(() -> listener);
            beans.registerBeanDefinition("listener" + i, definition);
        }
    }

    private String group(int listener) {
        return listener == 0 ? job.group() : job.group() + "-" + listener;
    }
}
