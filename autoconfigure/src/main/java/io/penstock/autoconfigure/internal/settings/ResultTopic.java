package io.penstock.autoconfigure.internal.settings;

import io.penstock.container.ListenerConfigurationException;
import io.penstock.container.ListenerDefinition;
import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.subscription.Subscription;
import io.penstock.internal.support.OneLine;
import org.jspecify.annotations.Nullable;

/** Finds the topic for a listener's plain results: its own {@code send-to}, its {@code sendTo}, or the shared setting. */
final class ResultTopic {
    private static final String SETTING = "send-to";

    private ResultTopic() {}

    static @Nullable String of(
            ListenerDefinition definition,
            GivenSettings own,
            GivenSettings shared,
            Subscription subscription,
            boolean returnsNothing) {
        if (own.settings().containsKey(SETTING)) {
            return own.key(SETTING)
                    .map(key -> checked(key.text(), key.place(), subscription, returnsNothing))
                    .orElse(null);
        }
        if (!definition.sendTo().isBlank()) {
            return checked(definition.sendTo().strip(), "its sendTo", subscription, returnsNothing);
        }
        return shared.key(SETTING)
                .filter(key -> !returnsNothing)
                .map(key -> checked(key.text(), key.place(), subscription, false))
                .orElse(null);
    }

    private static String checked(String topic, String place, Subscription subscription, boolean returnsNothing) {
        String named = "'" + OneLine.of(topic) + "' (from " + place + ")";
        if (returnsNothing) {
            throw new ListenerConfigurationException(
                    "It returns nothing that could be sent to " + named + ".",
                    "Let its method return the result, or remove " + place + ".");
        }
        if (!DispatchSettings.isTopicName(topic)) {
            throw new ListenerConfigurationException(
                    "Its results cannot go to " + named + ", which is not a topic's name.",
                    "Name one topic, in up to 249 letters, digits, '.', '_' and '-'. For several, return ProducerRecords.");
        }
        if (DispatchSettings.reads(subscription, topic)) {
            throw new ListenerConfigurationException(
                    "It would read its own results from " + named + ", without end.",
                    subscription instanceof Subscription.Matching
                            ? "Send them to another topic, or narrow its topicPattern, for instance by starting it with (?!"
                                    + topic + "$)."
                            : "Send them to another topic.");
        }
        return topic;
    }
}
