package io.penstock.internal.metadata;

import io.penstock.internal.support.StepContext;
import io.penstock.internal.wire.Api;
import io.penstock.internal.wire.Network;
import io.penstock.internal.wire.Route;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;

/**
 * Older brokers take fetches and commits by topic name, so an old offset could land on a topic that was created anew
 * while nobody was looking. This looks first, unless the topic was seen a moment ago. Owned by the engine thread.
 */
public final class TopicIdCheck {

    /** About as quickly as a topic can be deleted and created. A large one takes longer, and costs more to describe. */
    private static final long TRUSTED_MS = 200;

    private static final long TRUSTED_MS_PER_PARTITION = 2;

    private final StepContext context;
    private final Network network;
    private final MetadataUpdater metadata;
    private final Map<String, Long> seenAt = new HashMap<>();
    private final Set<Route> asking = new HashSet<>();
    private int refreshTicket;

    TopicIdCheck(StepContext context, Network network, MetadataUpdater metadata) {
        this.context = context;
        this.network = network;
        this.metadata = metadata;
    }

    /** A broker has just served the topic. */
    public void seen(String topic) {
        seenAt.put(topic, context.clock().now());
    }

    /** A refresh has described these topics, and the view holds no others. */
    void seenOnly(Stream<String> topics) {
        seenAt.clear();
        topics.forEach(this::seen);
    }

    public void doubt(String topic) {
        seenAt.remove(topic);
    }

    /** Whether the view's ids for these topics can be trusted now. If not, asks the broker that is to get the request. */
    public boolean confirms(Route route, Stream<String> topics) {
        if (asking.contains(route) || !metadata.isRefreshed(refreshTicket)) {
            return false;
        }
        List<String> names = topics.toList();
        if (names.stream().anyMatch(metadata.view()::isDisputed)) {
            return false;
        }
        Set<String> doubtful = names.stream().filter(this::isDoubtful).collect(Collectors.toSet());
        if (doubtful.isEmpty()) {
            return true;
        }
        asking.add(route);
        MetadataRequestData body =
                MetadataUpdater.request(doubtful, context.config()).setAllowAutoTopicCreation(false);
        Consumer<MetadataResponseData> onAnswer = response -> {
            asking.remove(route);
            if (response.topics().stream()
                    .anyMatch(topic -> !topic.topicId().equals(metadata.view().topicId(topic.name())))) {
                refreshTicket = metadata.refreshNow();
            }

            doubtful.forEach(this::seen);
        };
        network.send(route, Api.METADATA, version -> body, onAnswer, failure -> {
            // Any other broker can tell as well, and its answer counts as having seen the topics.
            asking.remove(route);
            metadata.view().brokers().failed(route);
            refreshTicket = metadata.refreshNow();
        });
        return false;
    }

    private boolean isDoubtful(String name) {
        Topic topic = metadata.view().topic(name);
        if (topic == null || topic.id().equals(Uuid.ZERO_UUID)) {
            return false;
        }
        Long at = seenAt.get(name);
        return at == null
                || context.clock().now() - at
                        > Math.max(
                                TRUSTED_MS,
                                TRUSTED_MS_PER_PARTITION * topic.partitions().size());
    }
}
