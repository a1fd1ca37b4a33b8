package io.penstock.autoconfigure.internal.settings;

import static java.util.Objects.requireNonNull;

import io.penstock.container.ListenerConfigurationException;
import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.subscription.Subscription;
import io.penstock.internal.support.Causes;
import io.penstock.internal.support.OneLine;
import io.penstock.internal.support.PenstockThreads;
import io.penstock.listener.ExactlyOnce;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.context.LifecycleProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.thread.Threading;
import org.springframework.context.ApplicationContext;
import org.springframework.util.ClassUtils;

/** Turns one listener's bound settings into the dispatcher's, and refuses values that contradict each other. */
final class DispatchSettingsFactory {

    private static final Duration TIME_TO_LEAVE = Duration.ofSeconds(5);
    private static final String NEVER_ON = "retry.never-on";
    private static final String OUTAGE_ON = "circuit-breaker.outage-on";

    private final ApplicationContext context;
    private final GivenSettings given;
    private final ListenerProperties from;
    private final ProducerKeys producer;

    DispatchSettingsFactory(
            ApplicationContext context, GivenSettings given, ListenerProperties from, ProducerKeys producer) {
        this.context = context;
        this.given = given;
        this.from = from;
        this.producer = producer;
    }

    DispatchSettings create(String id, Subscription subscription, Map<String, Object> kafka) {
        try {
            DispatchSettings.Retry retry = retry();
            return DispatchSettings.builder(id, requireNonNull(from.getGroupId()), subscription)
                    .properties(kafka)
                    .dispatch(from.getDispatch())
                    .consumers(from.getConsumers())
                    .workers(from.getWorkers())
                    .ordering(from.getOrdering())
                    .maxBufferedBytes(from.getMaxBufferedBytes().toBytes())
                    .commitInterval(from.getCommitInterval())
                    .stallTimeout(from.getStallTimeout())
                    .onFailure(from.getOnFailure())
                    .retry(retry)
                    .breaker(breaker(retry))
                    .deadLetterTopic(from.getDeadLetter().getTopic())
                    .output(new DispatchSettings.Output(
                            from.getSendTo(), from.getExactlyOnce().contains(ExactlyOnce.KAFKA), producer.values()))
                    .batchMaxSize(from.getBatch().getMaxSize())
                    .batchMaxWait(from.getBatch().getMaxWait())
                    .rateLimit(from.getRateLimit())
                    .idleEventInterval(from.getIdleEventInterval())
                    .shutdownWait(shutdownWait())
                    .workerThreads(workerThreads(id))
                    .build();
        } catch (IllegalArgumentException e) {
            // The dispatcher's refusals begin with the setting's name.
            String problem = OneLine.of(Causes.message(e));
            String setting = problem.replaceFirst(":? .*", "");
            String place = given.key(setting)
                    .or(() -> producer.written(setting.replaceFirst("^producer\\.", "")))
                    .map(SettingKey::place)
                    .orElse("it under " + given.prefix() + " or penstock");
            throw new ListenerConfigurationException(problem + ".", "Correct " + place + ".", e);
        }
    }

    /** If the first wait is longer than the longest, the one that the user did not set is adjusted to the other. */
    private DispatchSettings.Retry retry() {
        ListenerProperties.Retry retry = from.getRetry();
        if (retry.getInitialDelay().compareTo(retry.getMaxDelay()) > 0
                && !retry.getMaxDelay().isNegative()) {
            Optional<SettingKey> first = given.key("retry.initial-delay");
            Optional<SettingKey> longest = given.key("retry.max-delay");
            if (longest.isEmpty()) {
                retry.setMaxDelay(retry.getInitialDelay());
            } else if (first.isEmpty()) {
                retry.setInitialDelay(retry.getMaxDelay());
            } else {
                throw new ListenerConfigurationException(
                        "%s is %s, which is longer than %s, %s."
                                .formatted(
                                        first.get(),
                                        first.get().text(),
                                        longest.get(),
                                        longest.get().text()),
                        "Raise retry.max-delay, or lower retry.initial-delay.");
            }
        }
        return new DispatchSettings.Retry(
                retry.getMaxAttempts(),
                retry.getInitialDelay(),
                retry.getMultiplier(),
                retry.getMaxDelay(),
                exceptionTypes(NEVER_ON, retry.getNeverOn()));
    }

    private DispatchSettings.Breaker breaker(DispatchSettings.Retry retry) {
        ListenerProperties.CircuitBreaker breaker = from.getCircuitBreaker();
        List<Class<? extends Throwable>> outageOn = exceptionTypes(OUTAGE_ON, breaker.getOutageOn());
        outageOn.stream().filter(retry.neverOn()::contains).findFirst().ifPresent(type -> {
            throw new ListenerConfigurationException(
                    "%s is in %s, which means a bad record, and in %s, which means a good one."
                            .formatted(
                                    type.getName(),
                                    given.key(NEVER_ON).orElseThrow(),
                                    given.key(OUTAGE_ON).orElseThrow()),
                    "Remove it from one of them.");
        });
        return new DispatchSettings.Breaker(
                breaker.isEnabled(), breaker.getThreshold(), breaker.getGiveUpInterval(), outageOn);
    }

    private List<Class<? extends Throwable>> exceptionTypes(String setting, List<String> entries) {
        List<Class<? extends Throwable>> types = new ArrayList<>();
        for (String name : RelaxedNames.listed(String.join(",", entries))) {
            try {
                types.add(ClassUtils.forName(name, context.getClassLoader()).asSubclass(Throwable.class));
            } catch (ClassNotFoundException | ClassCastException | LinkageError e) {
                throw new ListenerConfigurationException(
                        given.key(setting).orElseThrow() + " lists '" + OneLine.of(name)
                                + "', which is no exception class.",
                        "Give the full name, such as java.lang.IllegalArgumentException.",
                        e);
            }
        }
        return types;
    }

    /** Leaves time to commit and leave the group. A phase too short for that is split in half. */
    private Duration shutdownWait() {
        Duration phase = context.getBeanProvider(LifecycleProperties.class)
                .getIfUnique(() -> Binder.get(context.getEnvironment())
                        .bindOrCreate("spring.lifecycle", LifecycleProperties.class))
                .getTimeoutPerShutdownPhase();
        return phase.compareTo(TIME_TO_LEAVE) > 0 ? phase.minus(TIME_TO_LEAVE) : phase.dividedBy(2);
    }

    private @Nullable ThreadFactory workerThreads(String id) {
        return Threading.VIRTUAL.isActive(context.getEnvironment())
                ? PenstockThreads.forCaller().virtual(id + "-worker-")
                : null;
    }
}
