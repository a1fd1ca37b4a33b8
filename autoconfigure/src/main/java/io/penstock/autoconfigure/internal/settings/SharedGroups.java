package io.penstock.autoconfigure.internal.settings;

import io.penstock.container.ListenerConfigurationException;
import io.penstock.internal.subscription.Subscription;
import io.penstock.internal.support.OneLine;
import java.util.Collections;
import java.util.Comparator;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;

/** Refuses two listeners of one process that would get in each other's way because they are in one consumer group. */
public final class SharedGroups {

    private static final String STATIC_MEMBER = "group.instance.id";

    private SharedGroups() {}

    /** The refusal is worded for the listener that is being added. */
    public static void check(ListenerSettings added, ListenerSettings other) {
        if (!added.groupId().equals(other.groupId()) || Collections.disjoint(servers(added), servers(other))) {
            return;
        }
        Subscription mine = added.dispatch().subscription();
        Subscription theirs = other.dispatch().subscription();
        boolean meant = namesItsGroup(added) && namesItsGroup(other);
        if (mine.needsGroup() && theirs.needsGroup()) {
            checkStaticMembers(added, other);
            if (!meant) {
                CommonTopics.find(added.dispatch(), other.dispatch())
                        .ifPresent(topic -> refuseSplit(added, other, topic));
            }
        } else if (!meant
                || (added.properties().isAutoStartup() && other.properties().isAutoStartup())) {
            checkCommits(added, other, mine, theirs);
        }
    }

    /** The listener's bootstrap servers. Two listeners that have one in common read the same cluster. */
    private static Set<String> servers(ListenerSettings listener) {
        return listener.properties().getBootstrapServers().stream()
                .map(ServerAddresses::uniform)
                .collect(Collectors.toSet());
    }

    private static boolean namesItsGroup(ListenerSettings listener) {
        return listener.client().source(ClientKeys.GROUP).kind() == ClientLayer.Kind.OWN;
    }

    private static void checkStaticMembers(ListenerSettings added, ListenerSettings other) {
        Optional<String> instance = added.client().text(STATIC_MEMBER);
        if (instance.isPresent() && instance.equals(other.client().text(STATIC_MEMBER))) {
            throw new ListenerConfigurationException(
                    "It has the same group and %s as listener '%s', so each would fence the other."
                            .formatted(STATIC_MEMBER, other.id()),
                    "Set " + added.ownSettings().prefix() + ".properties." + STATIC_MEMBER + " to one of its own.");
        }
    }

    private static void refuseSplit(ListenerSettings added, ListenerSettings other, String topic) {
        throw new ListenerConfigurationException(
                "%s, and both would read the topic '%s', so each would get only a part of its records."
                        .formatted(sharing(added, other), topic),
                ("For each to get every record, give one of them another group. If they are meant to split the topic, name"
                                + " the group for each of them. %s")
                        .formatted(howToName(added, other)));
    }

    private static void checkCommits(
            ListenerSettings added, ListenerSettings other, Subscription mine, Subscription theirs) {
        Optional<String> harm = mine instanceof Subscription.Manual one && theirs instanceof Subscription.Manual two
                ? one.partitions().stream()
                        .filter(two.partitions()::contains)
                        .min(Comparator.comparing(TopicPartition::toString))
                        .map(partition -> "both read the partition " + partition
                                + ", so each would overwrite the other's offsets, and a restart would skip records")
                : Optional.of("only one of them joins it. While a group has members, brokers refuse the commits of a"
                        + " listener that names its partitions");
        harm.ifPresent(text -> {
            throw new ListenerConfigurationException(
                    sharing(added, other) + ", and " + text + ".",
                    "Give one of them another group. " + howToName(added, other));
        });
    }

    private static String sharing(ListenerSettings added, ListenerSettings other) {
        ListenerSettings heir = namesItsGroup(added) ? other : added;
        return "It shares the group '%s' (from %s) with listener '%s'"
                .formatted(OneLine.of(added.groupId()), heir.client().source(ClientKeys.GROUP), other.id());
    }

    private static String howToName(ListenerSettings added, ListenerSettings other) {
        return "Use groupId, or %s.group-id and %s.group-id. A new group starts where auto.offset.reset says."
                .formatted(other.ownSettings().prefix(), added.ownSettings().prefix());
    }
}
