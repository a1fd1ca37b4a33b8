package io.penstock.autoconfigure.internal.settings;

import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.subscription.Subscription;
import io.penstock.listener.Dispatch;
import io.penstock.listener.OnFailure;
import java.util.Optional;

/** Something that must hold of a listener for a setting to have an effect on it. */
enum SettingRequirement {
    POOL("dispatch is thread-per-consumer, which has no pool", "Set %sdispatch to poll-then-thread-pool"),
    PARTITION_FOR_EACH_CONSUMER(
            "the listener names fewer partitions than that, and runs one consumer for each",
            "For more calls at once, set %sdispatch to poll-then-thread-pool"),
    BATCHES("the listener takes one record at a time", "Give its method a List parameter"),
    KEY_IS_READ("the listener does not take the key", "Give its method a @Key parameter"),
    VALUE_IS_READ("the listener does not take the value", "Give its method a parameter for it"),
    RESULTS("the listener publishes no results", "Let its method return them, and give it sendTo"),
    VALUES_ARE_RETURNED(
            "the listener returns no plain values, and a ProducerRecord names its own topic",
            "Let its method return the value"),
    RECORDS_ARE_RETURNED(
            "the listener returns no ProducerRecord, and a plain value keeps the key of its record",
            "Let its method return a ProducerRecord"),
    NO_POLICY_BEAN(
            "a FailurePolicy bean decides what follows a failure",
            "Say it in that bean, or set a listener's own on-failure, which wins over a shared bean"),
    END_TO_RETRIES("on-failure is retry, which never ends", "Set %son-failure to dead-letter, skip or stop"),
    ROOM_FOR_WAITS_TO_GROW("retry.initial-delay is already the longest wait", "Set %sretry.max-delay to a longer one"),
    BREAKER("the circuit breaker is switched off", "Set %scircuit-breaker.enabled to true"),
    GIVING_UP("on-failure gives no record up", "Set %son-failure to dead-letter or skip"),
    DEAD_LETTERS(
            "on-failure sends no record there, and only an operator can",
            "Set %son-failure to dead-letter (or write out retry, if that is meant)"),
    OBSERVER("nothing in the application observes calls", "Add Micrometer's observation support for Boot");

    private final String otherwise;
    private final String fix;

    /** @param fix has {@code %s} where the prefix of a setting's name goes */
    SettingRequirement(String otherwise, String fix) {
        this.otherwise = otherwise;
        this.fix = fix;
    }

    /** Says why the requirement is not met, and how to meet it under this prefix. */
    Optional<String> unmetBy(DispatchSettings settings, boolean onFailureGiven, ListenerTraits traits, String prefix) {
        OnFailure onFailure = settings.onFailure();
        DispatchSettings.Retry retry = settings.retry();
        boolean met = switch (this) {
            case POOL -> settings.dispatch() == Dispatch.POLL_THEN_THREAD_POOL;
            case PARTITION_FOR_EACH_CONSUMER ->
                !(settings.subscription() instanceof Subscription.Manual manual)
                        || manual.partitions().size() >= settings.consumers();
            case BATCHES -> traits.takesBatches();
            case KEY_IS_READ -> traits.readsKey();
            case VALUE_IS_READ -> traits.readsValue();
            case RESULTS -> traits.returnsValues() || traits.returnsRecords();
            case VALUES_ARE_RETURNED -> traits.returnsValues();
            case RECORDS_ARE_RETURNED -> traits.returnsRecords();
            case NO_POLICY_BEAN -> !traits.hasPolicyBean();
            case END_TO_RETRIES -> onFailure != OnFailure.RETRY;
            case ROOM_FOR_WAITS_TO_GROW ->
                retry.multiplier() == 1 || retry.initialDelay().compareTo(retry.maxDelay()) < 0;
            case BREAKER -> settings.breaker().enabled();
            case GIVING_UP ->
                traits.hasPolicyBean() || onFailure == OnFailure.DEAD_LETTER || onFailure == OnFailure.SKIP;
            case DEAD_LETTERS -> traits.hasPolicyBean() || (onFailureGiven && onFailure != OnFailure.SKIP);
            case OBSERVER -> !traits.lacksObserver();
        };
        return met ? Optional.empty() : Optional.of(otherwise + ". " + fix.replace("%s", prefix + "."));
    }
}
