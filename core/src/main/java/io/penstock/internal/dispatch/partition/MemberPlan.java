package io.penstock.internal.dispatch.partition;

import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.subscription.Subscription;
import io.penstock.internal.support.ClientValues;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigDef;
import org.jspecify.annotations.Nullable;

/**
 * What one of a listener's consumers is to do.
 *
 * @param properties for its engine
 */
public record MemberPlan(String clientId, Subscription subscription, Map<String, Object> properties) {

    public static final Comparator<TopicPartition> PARTITION_ORDER =
            Comparator.comparing(TopicPartition::topic).thenComparingInt(TopicPartition::partition);

    private static final ConfigDef CONSUMER_KEYS = ConsumerConfig.configDef();

    /** Fewer than {@code consumers} if there are fewer partitions to assign by hand. */
    public static List<MemberPlan> of(DispatchSettings settings, Subscription subscription) {
        List<Subscription> shares = share(subscription, settings.consumers());
        List<MemberPlan> plans = new ArrayList<>();
        for (int i = 0; i < shares.size(); i++) {
            Map<String, Object> properties = withDefaults(settings);
            String clientId = properties.getOrDefault(ConsumerConfig.CLIENT_ID_CONFIG, settings.id()) + "-" + i;
            properties.put(ConsumerConfig.CLIENT_ID_CONFIG, clientId);
            if (shares.size() > 1) {
                // Members with one instance id would fence each other.
                String suffix = "-" + i;
                properties.computeIfPresent(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG, (key, id) -> id + suffix);
            }
            plans.add(new MemberPlan(clientId, shares.get(i), properties));
        }
        return plans;
    }

    private static Map<String, Object> withDefaults(DispatchSettings settings) {
        Map<String, Object> properties = new HashMap<>(settings.properties());
        properties.put(ConsumerConfig.GROUP_ID_CONFIG, settings.groupId());
        properties.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, false);
        properties.putIfAbsent(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "earliest");
        properties.putIfAbsent(ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_committed");
        properties.putIfAbsent(ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG, false);
        properties.putIfAbsent(ConsumerConfig.RECEIVE_BUFFER_CONFIG, -1);
        if (!"consumer".equalsIgnoreCase((String) parsed(properties, ConsumerConfig.GROUP_PROTOCOL_CONFIG))) {
            properties.putIfAbsent(
                    ConsumerConfig.PARTITION_ASSIGNMENT_STRATEGY_CONFIG, CooperativeStickyAssignor.class.getName());
        }
        return properties;
    }

    private static List<Subscription> share(Subscription subscription, int consumers) {
        if (!(subscription instanceof Subscription.Manual manual)) {
            return Collections.nCopies(consumers, subscription);
        }
        List<TopicPartition> partitions =
                manual.partitions().stream().sorted(PARTITION_ORDER).toList();
        return IntStream.range(0, Math.min(consumers, partitions.size()))
                .mapToObj(member ->
                        Subscription.manual(IntStream.iterate(member, i -> i < partitions.size(), i -> i + consumers)
                                .mapToObj(partitions::get)
                                .toList()))
                .toList();
    }

    /** Null unless the member is static. */
    @Nullable
    String instanceId() {
        return Objects.toString(properties.get(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG), null);
    }

    public boolean checksCrcs() {
        return (Boolean) parsed(properties, ConsumerConfig.CHECK_CRCS_CONFIG);
    }

    /** Just short of the rebalance timeout, whose clock starts before this member hears of the rebalance. */
    Duration handOverWait() {
        int timeout = (Integer) parsed(properties, ConsumerConfig.MAX_POLL_INTERVAL_MS_CONFIG);
        return Duration.ofMillis(timeout - Math.min(timeout / 4, 10_000));
    }

    private static Object parsed(Map<String, Object> properties, String name) {
        return ClientValues.parsed(CONSUMER_KEYS, properties, name);
    }

    /** Leaves out the properties, because they may hold secrets. */
    @Override
    public String toString() {
        return clientId;
    }
}
