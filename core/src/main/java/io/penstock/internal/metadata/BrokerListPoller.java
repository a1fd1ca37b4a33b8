package io.penstock.internal.metadata;

import io.penstock.internal.support.StepContext;
import io.penstock.internal.wire.Api;
import io.penstock.internal.wire.Network;
import io.penstock.internal.wire.Route;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * Asks one broker after another who is in the cluster, and has the metadata refreshed when an answer holds news. A leader
 * that has lost touch with the controller gives no error: it answers every fetch with no records, so only another broker
 * can tell that it has been replaced. Nor does any error tell of a partition that was added to a topic, so a lone broker is
 * asked too. Owned by the engine thread.
 */
public final class BrokerListPoller {

    private static final long ASK_EVERY_MS = 5_000;

    /**
     * The list of brokers costs a few bytes, and shows a broker that has been cut off. Leaders cost more, and are needed
     * only for one that stays a member while it lags, and for added partitions.
     */
    private static final int WITH_LEADERS_EVERY = 5;

    private final StepContext context;
    private final Network network;
    private final MetadataUpdater metadata;
    private final Brokers brokers;
    private final Supplier<Set<String>> subscribed;
    private final Set<Route> asking = new HashSet<>();
    private @Nullable Route askedLast;
    private long askAt;
    private long rounds;

    public BrokerListPoller(
            StepContext context, Network network, MetadataUpdater metadata, Supplier<Set<String>> subscribed) {
        this.context = context;
        this.network = network;
        this.metadata = metadata;
        this.brokers = metadata.view().brokers();
        this.subscribed = subscribed;
        this.askAt = context.clock().now() + ASK_EVERY_MS;
    }

    public void step() {
        if (subscribed.get().isEmpty() || !context.clock().reachedAbout(askAt)) {
            return;
        }
        askAt = context.clock().now() + ASK_EVERY_MS;
        context.clock().wakeAbout(askAt);
        Set<String> topics = ++rounds % WITH_LEADERS_EVERY == 0 ? subscribed.get() : Set.of();
        if (topics.isEmpty() && !brokers.areSeveral()) {
            return;
        }
        brokers.panelAfter(askedLast).stream()
                .filter(route -> !asking.contains(route))
                .findFirst()
                .ifPresent(route -> ask(route, topics));
    }

    private void ask(Route route, Set<String> topics) {
        askedLast = route;
        asking.add(route);
        MetadataRequestData body =
                MetadataUpdater.request(topics, context.config()).setAllowAutoTopicCreation(false);
        network.send(
                route,
                Api.METADATA,
                version -> body,
                response -> {
                    asking.remove(route);
                    if (holdsNews(response)) {
                        brokers.choose(route);
                        metadata.refresh();
                    }
                },
                failure -> {
                    asking.remove(route);
                    brokers.failed(route);
                });
    }

    private boolean holdsNews(MetadataResponseData response) {
        return !Brokers.listedIn(response).equals(brokers.all())
                || response.topics().stream().anyMatch(this::holdsNews);
    }

    private boolean holdsNews(MetadataResponseData.MetadataResponseTopic answer) {
        Topic known = metadata.view().topic(answer.name());
        if (known == null || answer.errorCode() != Errors.NONE.code()) {
            return false;
        }
        return !known.id().equals(answer.topicId())
                || answer.partitions().size() > known.partitions().size()
                || answer.partitions().stream().anyMatch(partition -> {
                    Leader leader = known.partitions().get(partition.partitionIndex());
                    return leader != null && leader.epoch() >= 0 && partition.leaderEpoch() > leader.epoch();
                });
    }
}
