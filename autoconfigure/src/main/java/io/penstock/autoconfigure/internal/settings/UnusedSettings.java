package io.penstock.autoconfigure.internal.settings;

import io.penstock.internal.support.OneLine;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Names each setting that has no effect where it is written: a listener's own as soon as the listener is made, and a shared
 * one if it serves none of the listeners that the application starts with. They are not refused, because a profile that
 * switches a feature off has to leave that feature's settings behind. Guarded by its own monitor.
 */
public final class UnusedSettings {

    private static final Logger LOG = LoggerFactory.getLogger(UnusedSettings.class);

    private final Set<String> servingSomeListener = new HashSet<>();

    /** For each shared setting that passed a listener by, the warning that is due if it passes them all by. */
    private final Map<String, String> sharedWarnings = new LinkedHashMap<>();

    public synchronized void check(ListenerSettings listener, ListenerTraits traits) {
        GivenSettings own = listener.ownSettings();
        GivenSettings shared = listener.sharedSettings();
        for (SettingDescription setting : SettingDescription.OF_A_LISTENER) {
            own.key(setting.name())
                    .ifPresent(key -> unmet(setting, listener, traits, own)
                            .ifPresent(why -> LOG.warn("Listener '{}': {}", listener.id(), warning(key, "", why))));
            shared.key(setting.name()).ifPresent(key -> checkShared(setting, key, listener, traits));
        }
        Optional.of(listener.unhonoured().describe(traits))
                .filter(keys -> !keys.isEmpty())
                .ifPresent(keys -> LOG.warn(
                        "Listener '{}' does not honour these Kafka keys: {}", listener.id(), OneLine.of(keys)));
        ProducerKeys.FOR_TRANSACTIONS.forEach(name -> Optional.ofNullable(
                        shared.producerKeys().get(name))
                .ifPresent(key -> {
                    if (listener.dispatch().output().transactional()) {
                        servingSomeListener.add(name);
                    }
                    sharedWarnings.putIfAbsent(
                            name,
                            warning(
                                    key,
                                    " on any listener so far",
                                    "it needs transactions. Set exactly-once to kafka"));
                }));
        List<String> ofProducer = listener.producer().unhonoured();
        if (!ofProducer.isEmpty()) {
            LOG.warn(
                    "Listener '{}' does not honour these producer keys: {}",
                    listener.id(),
                    OneLine.of(String.join("; ", ofProducer)));
        }
    }

    private void checkShared(
            SettingDescription setting, SettingKey key, ListenerSettings listener, ListenerTraits traits) {
        Optional<String> why = overridden(setting, key, listener)
                .or(() -> unmet(setting, listener, traits, listener.sharedSettings()));
        why.ifPresentOrElse(
                text -> sharedWarnings.putIfAbsent(
                        setting.name(),
                        warning(key, " on any listener so far", "for '" + listener.id() + "', " + text)),
                () -> servingSomeListener.add(setting.name()));
    }

    private static Optional<String> overridden(
            SettingDescription setting, SettingKey shared, ListenerSettings listener) {
        SettingKey own = listener.ownSettings().settings().get(setting.name());
        if (own != null) {
            return own.text().equals(shared.text())
                    ? Optional.empty()
                    : Optional.of(own + " takes its place. Change that one");
        }
        if (setting.name().equals("send-to")
                && listener.dispatch().output().sendTo() != null
                && !shared.text().equals(listener.dispatch().output().sendTo())) {
            return Optional.of("its sendTo takes its place. Change that one");
        }
        String kafkaKey = setting.rules().kafkaKey();
        ClientKeys client = listener.client();
        if (client.withheld().contains(kafkaKey)) {
            return Optional.of("it has servers of its own and inherits no credentials. Set it under "
                    + listener.ownSettings().prefix());
        }
        ClientLayer source = client.source(kafkaKey);
        return source.kind() == ClientLayer.Kind.OWN && !client.text(kafkaKey).equals(Optional.of(shared.text()))
                ? Optional.of("the value from " + source + " takes its place. Change that one")
                : Optional.empty();
    }

    /** To be called once the listeners that the application starts with have been checked. */
    public synchronized void reportShared() {
        sharedWarnings.keySet().removeAll(servingSomeListener);
        sharedWarnings.values().forEach(warning -> LOG.warn("{}", warning));
    }

    private static Optional<String> unmet(
            SettingDescription setting, ListenerSettings listener, ListenerTraits traits, GivenSettings where) {
        boolean onFailureGiven = listener.given().contains("on-failure");
        return Arrays.stream(setting.rules().needs())
                .flatMap(need -> need.unmetBy(listener.dispatch(), onFailureGiven, traits, where.prefix()).stream())
                .findFirst();
    }

    private static String warning(SettingKey key, String reach, String whyAndFix) {
        return OneLine.of(key + " has no effect" + reach + ": " + whyAndFix + ", or remove the setting.");
    }
}
