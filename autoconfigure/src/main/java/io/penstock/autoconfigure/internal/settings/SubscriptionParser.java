package io.penstock.autoconfigure.internal.settings;

import io.penstock.container.ListenerConfigurationException;
import io.penstock.container.ListenerDefinition;
import io.penstock.internal.subscription.Subscription;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;

/** Reads what a listener asks for: topics, a pattern or partitions. */
final class SubscriptionParser {

    private static final Pattern TOPIC = Pattern.compile("(?!\\.\\.?$)[a-zA-Z0-9._-]{1,249}");

    /** One entry between commas. Without a topic, it goes on with the one before. */
    private static final Pattern RANGE = Pattern.compile("(?:([^:\\s]+)\\s*:\\s*)?(\\d{1,6})(?:\\s*-\\s*(\\d{1,6}))?");

    private SubscriptionParser() {}

    static Subscription of(ListenerDefinition definition) {
        List<String> topics = entries(definition.topics());
        List<String> partitions = entries(definition.partitions());
        String pattern = definition.topicPattern().strip();
        long kinds = Stream.of(topics.isEmpty(), partitions.isEmpty(), pattern.isEmpty())
                .filter(empty -> !empty)
                .count();
        if (kinds != 1) {
            throw new ListenerConfigurationException(
                    kinds == 0 ? "It names no topic." : "It says in more than one way what to read.",
                    "Give exactly one of topics, topicPattern and partitions.");
        }
        if (!topics.isEmpty()) {
            topics.forEach(SubscriptionParser::checkTopic);
            return Subscription.topics(topics);
        }
        return pattern.isEmpty()
                ? Subscription.manual(partitions(partitions))
                : Subscription.matching(compile(pattern));
    }

    private static List<String> entries(List<String> lists) {
        return lists.stream()
                .flatMap(list -> Arrays.stream(list.split(",")))
                .map(String::strip)
                .filter(entry -> !entry.isEmpty())
                .toList();
    }

    private static void checkTopic(String name) {
        if (!TOPIC.matcher(name).matches()) {
            throw new ListenerConfigurationException(
                    "'" + name + "' is not a topic's name.",
                    "Use up to 249 letters, digits, '.', '_' and '-'; for a regular expression, use topicPattern.");
        }
    }

    private static Pattern compile(String pattern) {
        try {
            return Pattern.compile(pattern);
        } catch (PatternSyntaxException e) {
            throw new ListenerConfigurationException(
                    "topicPattern '" + pattern + "' is no regular expression: " + e.getDescription() + ".",
                    "Write, for instance, \"orders-.*\".",
                    e);
        }
    }

    private static Set<TopicPartition> partitions(List<String> entries) {
        Set<TopicPartition> partitions = new LinkedHashSet<>();
        String topic = null;
        for (String entry : entries) {
            Matcher range = RANGE.matcher(entry);
            if (!range.matches() || (topic == null && range.group(1) == null)) {
                throw notPartitions(entry);
            }
            String name = range.group(1) != null || topic == null ? range.group(1) : topic;
            checkTopic(name);
            int first = Integer.parseInt(range.group(2));
            int last = range.group(3) == null ? first : Integer.parseInt(range.group(3));
            if (last < first) {
                throw notPartitions(entry);
            }
            IntStream.rangeClosed(first, last).forEach(number -> partitions.add(new TopicPartition(name, number)));
            topic = name;
        }
        return partitions;
    }

    private static ListenerConfigurationException notPartitions(String entry) {
        return new ListenerConfigurationException(
                "partitions cannot have '" + entry + "'.", "Write a topic and its partitions, as in \"orders:0-3,7\".");
    }
}
