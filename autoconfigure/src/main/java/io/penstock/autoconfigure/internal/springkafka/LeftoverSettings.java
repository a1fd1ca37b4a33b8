package io.penstock.autoconfigure.internal.springkafka;

import io.penstock.autoconfigure.internal.settings.ListenerSettings;
import io.penstock.container.ListenerConfigurationException;
import io.penstock.listener.Dispatch;
import java.util.List;
import java.util.Map;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;

/** The settings of spring-kafka's listener containers, none of which applies to a Penstock listener. */
final class LeftoverSettings {

    static final String POLICY = "penstock.on-failure and penstock.retry.*, or a FailurePolicy bean";

    private static final String LISTENER = "spring.kafka.listener.";
    private static final String COMMITS = "penstock.commit-interval; finished records are always committed";
    private static final String NO_POLLS = "none is needed, as a slow listener never costs membership";

    private static final List<Map.Entry<String, String>> SETTINGS = List.of(
            Map.entry(LISTENER + "type", "a List parameter makes a batch listener"),
            Map.entry(LISTENER + "concurrency", "penstock.consumers, or penstock.workers in the pool"),
            Map.entry(LISTENER + "ack-mode", "an Acknowledgment parameter for manual; else " + COMMITS),
            Map.entry(LISTENER + "ack-count", COMMITS),
            Map.entry(LISTENER + "ack-time", COMMITS),
            Map.entry(LISTENER + "async-acks", "penstock.dispatch: poll-then-thread-pool"),
            Map.entry(LISTENER + "client-id", "penstock.properties.client.id"),
            Map.entry(LISTENER + "poll-timeout", NO_POLLS),
            Map.entry(LISTENER + "no-poll-threshold", "penstock.stall-timeout"),
            Map.entry(LISTENER + "monitor-interval", "penstock.stall-timeout"),
            Map.entry(LISTENER + "idle-between-polls", "penstock.rate-limit"),
            Map.entry(LISTENER + "idle-event-interval", "penstock.idle-event-interval"),
            Map.entry(LISTENER + "idle-partition-event-interval", "penstock.idle-event-interval, per listener"),
            Map.entry(LISTENER + "missing-topics-fatal", "a missing topic is retried, and shown in health"),
            Map.entry(LISTENER + "immediate-stop", "a stop always waits for running calls only"),
            Map.entry(LISTENER + "await-async-results-on-stop", "a stop always waits for them"),
            Map.entry(LISTENER + "auto-startup", "penstock.auto-startup"),
            Map.entry(LISTENER + "observation-enabled", "penstock.observation-enabled"),
            Map.entry(LISTENER + "auth-exception-retry-interval", "a refused login is always retried with back-off"),
            Map.entry(LISTENER + "log-container-config", "/actuator/penstock shows the effective settings"),
            Map.entry(LISTENER + "change-consumer-thread-name", "threads are named after their listener"),
            Map.entry(LISTENER + "admin", "none is needed"),
            Map.entry("spring.kafka.retry.topic", POLICY));

    private final Environment environment;

    LeftoverSettings(Environment environment) {
        this.environment = environment;
    }

    /** A line for each setting that has a value, with its counterpart. */
    List<String> lines() {
        return SETTINGS.stream()
                .filter(setting -> isSet(setting.getKey()))
                .map(setting -> setting.getKey() + " -> " + setting.getValue())
                .toList();
    }

    /** Refuses a listener whose results would change for want of one of them. */
    void check(ListenerSettings settings, boolean acknowledges) {
        if (!flag(LISTENER + "auto-startup", true) && !settings.given().contains("auto-startup")) {
            throw new ListenerConfigurationException(
                    "It would start, although " + LISTENER + "auto-startup is false.",
                    "Set penstock.auto-startup to false, or to true if that is meant.");
        }
        if (acknowledges
                && flag(LISTENER + "async-acks", false)
                && settings.dispatch().dispatch() == Dispatch.THREAD_PER_CONSUMER) {
            throw new ListenerConfigurationException(
                    LISTENER + "async-acks is on, but in thread-per-consumer an acknowledgment covers all earlier"
                            + " records, finished or not.",
                    "Set penstock.listeners." + settings.id() + ".dispatch to poll-then-thread-pool.");
        }
    }

    private boolean flag(String name, boolean byDefault) {
        return Binder.get(environment).bind(name, Boolean.class).orElseGet(() -> byDefault);
    }

    private boolean isSet(String name) {
        Binder binder = Binder.get(environment);
        return binder.bind(name, String.class).isBound()
                || binder.bind(name, Bindable.mapOf(String.class, String.class)).isBound();
    }
}
