package io.penstock.internal.metadata;

import io.penstock.internal.support.Backoff;
import io.penstock.internal.support.LoopClock;
import io.penstock.internal.support.StepContext;
import io.penstock.internal.wire.Api;
import io.penstock.internal.wire.Network;
import io.penstock.internal.wire.Request;
import io.penstock.internal.wire.Response;
import io.penstock.internal.wire.Route;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.CommonClientConfigs;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** Keeps the {@link ClusterView} fresh for the topics that other steps want. Owned by the engine thread. */
public final class MetadataUpdater {

    private static final String SUBJECT = "metadata";

    /** When no refresh has been asked for in this long, the next one is sent without back-off. */
    private static final long CALM_AFTER_MS = 3_000;

    /** At the start, a bootstrap server and two brokers are asked one straight after the other. */
    private static final int UNPACED_REQUESTS = 2;

    private final StepContext context;
    private final LoopClock clock;
    private final Network network;
    private final ClusterView view;
    private final TopicIdCheck idCheck;
    private final Backoff backoff;
    private final long maxAgeMs;
    private final long rebootstrapAfterMs;
    private final Map<Object, Set<String>> wanted = new HashMap<>();

    /** For each broker, the number of the last request that it has answered. */
    private final Map<Route, Integer> answeredBy = new HashMap<>();

    private @Nullable Route answeredLast;
    private boolean wantsAnotherBroker;
    private boolean wantsAll;
    private boolean refreshWanted;
    private boolean inFlight;
    private int sent;
    private int answered;
    private long answeredAt = LoopClock.NEVER;
    private long tryingSince = LoopClock.NEVER;

    public MetadataUpdater(StepContext context, Network network, ClusterView view) {
        this.context = context;
        this.clock = context.clock();
        this.network = network;
        this.view = view;
        this.idCheck = new TopicIdCheck(context, network, this);
        this.backoff = context.newBackoff();
        this.maxAgeMs = context.config().getLong(ConsumerConfig.METADATA_MAX_AGE_CONFIG);
        this.rebootstrapAfterMs =
                context.config().getLong(CommonClientConfigs.METADATA_RECOVERY_REBOOTSTRAP_TRIGGER_MS_CONFIG);
    }

    public ClusterView view() {
        return view;
    }

    public TopicIdCheck idCheck() {
        return idCheck;
    }

    /** Replaces the topics that one step needs. A topic that nobody wants is forgotten at the next refresh. */
    public void want(Object step, Set<String> topics) {
        Set<String> before = wanted.put(step, topics);
        if (topics.stream().anyMatch(name -> (before == null || !before.contains(name)) && view.topic(name) == null)) {
            refreshNow();
        }
    }

    public void wantAll(boolean all) {
        wantsAll = all;
    }

    /** Asks for a refresh, at a pace that slows while the requests keep coming. */
    public void refresh() {
        refreshWanted = true;
    }

    /** Asks for a refresh without delay, and returns a ticket for {@link #isRefreshed}. */
    public int refreshNow() {
        refreshWanted = true;
        if (tryingSince == LoopClock.NEVER || inFlight) {
            backoff.reset();
        }
        return nextTicket();
    }

    /**
     * The number of the next metadata request, to pass to {@link #isConfirmed} later. This does not ask for a refresh.
     */
    public int nextTicket() {
        return sent + 1;
    }

    /**
     * Whether two brokers have answered requests sent after the ticket was given, so that the view does not rest on one that
     * lags. If not, asks for a refresh. A cluster of one broker has nothing to lag behind.
     */
    public boolean isConfirmed(int ticket) {
        Brokers brokers = view.brokers();
        boolean confirmed = brokers.areSeveral()
                ? answeredBy.values().stream().filter(last -> last >= ticket).count() >= 2
                : !brokers.all().isEmpty();
        // A request in flight may bring the missing confirmation, so no other is asked for until it is answered.
        if (!confirmed && !inFlight) {
            refreshWanted = true;
            wantsAnotherBroker = true;
        }
        return confirmed;
    }

    /** Whether a request sent after the ticket was given has been answered. */
    public boolean isRefreshed(int ticket) {
        return answered >= ticket;
    }

    /** The partition's leader, if it can be reached; if not, asks for a refresh. */
    public @Nullable Node leaderNode(TopicPartition partition) {
        Leader leader = view.leader(partition);
        Node node = leader == null ? null : view.brokers().byId(leader.id());
        if (node == null) {
            refresh();
        }
        return node;
    }

    public void step() {
        if (inFlight) {
            return;
        }
        boolean aged = answered > 0 && clock.reached(answeredAt + Math.min(maxAgeMs, Integer.MAX_VALUE));
        if (!(refreshWanted || aged) || !backoff.isDue()) {
            return;
        }
        if (tryingSince == LoopClock.NEVER) {
            tryingSince = clock.now();
            if (clock.now() - answeredAt > CALM_AFTER_MS) {
                backoff.reset();
            }
        } else if (clock.now() - tryingSince > rebootstrapAfterMs) {
            rebootstrap();
        }
        send();
    }

    private void send() {
        Set<String> names = new HashSet<>();
        wanted.values().forEach(names::addAll);
        MetadataRequestData body = request(wantsAll ? null : names, context.config());
        Route route = wantsAnotherBroker
                ? view.brokers().anyBut(answeredLast)
                : view.brokers().any();
        wantsAnotherBroker = false;
        int number = ++sent;
        inFlight = true;
        refreshWanted = false;
        // The wait runs from the request, so that a refresh asked for meanwhile by refreshNow is not held back.
        backoff.fail();
        network.send(
                route,
                new Request<>(
                        Api.METADATA,
                        version -> body,
                        0,
                        response -> onResponse(route, number, body.topics() == null, response),
                        failure -> {
                            if (failure instanceof UnsupportedVersionException) {
                                context.problems().raise(SUBJECT, failure);
                            }
                            retryElsewhere(route);
                        }));
    }

    static MetadataRequestData request(@Nullable Set<String> topics, AbstractConfig config) {
        return new MetadataRequestData()
                .setAllowAutoTopicCreation(
                        topics != null && config.getBoolean(ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG))
                .setTopics(
                        topics == null
                                ? null
                                : topics.stream()
                                        .map(name -> new MetadataRequestData.MetadataRequestTopic().setName(name))
                                        .toList());
    }

    private void onResponse(Route route, int number, boolean allTopics, Response<MetadataResponseData> response) {
        Errors error = Errors.forCode(response.body().errorCode());
        if (error == Errors.REBOOTSTRAP_REQUIRED) {
            rebootstrap();
            retryElsewhere(route);
        } else if (error != Errors.NONE || response.body().brokers().isEmpty()) {
            context.problems().report(SUBJECT, "Broker " + route.address() + " gave no usable metadata: " + error);
            retryElsewhere(route);
        } else {
            inFlight = false;
            answered = number;
            answeredAt = clock.now();
            tryingSince = LoopClock.NEVER;
            context.problems().clear(SUBJECT);
            idCheck.seenOnly(response.body().topics().stream().map(MetadataResponseData.MetadataResponseTopic::name));
            boolean stale = view.update(route, response.body(), response.version(), allTopics);
            countAnswer(route, number);
            if (stale) {
                retryElsewhere(route);
            }
            wantsAnotherBroker = view.hasDisputes();
            refreshWanted |= wantsAnotherBroker;
            // A missing topic may be created at any moment, and access to a refused one granted.
            wanted.values()
                    .forEach(names -> refreshWanted |= names.stream().anyMatch(name -> view.topic(name) == null));
        }
    }

    private void countAnswer(Route route, int number) {
        Brokers brokers = view.brokers();
        brokers.passTurn(route);
        answeredLast = route;
        answeredBy.put(route, number);
        answeredBy.keySet().removeIf(broker -> !brokers.isListed(broker));
        if (number <= UNPACED_REQUESTS && brokers.areSeveral()) {
            backoff.reset();
        }
    }

    private void retryElsewhere(Route route) {
        inFlight = false;
        refreshWanted = true;
        view.brokers().failed(route);
    }

    private void rebootstrap() {
        tryingSince = clock.now();
        view.brokers().rebootstrap().forEach(network::disconnect);
    }
}
