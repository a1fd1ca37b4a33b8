package io.penstock.internal.fetch;

import static java.util.Objects.requireNonNull;

import io.penstock.internal.metadata.Leader;
import io.penstock.internal.metadata.MetadataUpdater;
import io.penstock.internal.subscription.OwnedPartition;
import io.penstock.internal.subscription.PartitionFeed;
import io.penstock.internal.subscription.Position;
import io.penstock.internal.support.Backoff;
import io.penstock.internal.support.LoopClock;
import io.penstock.internal.support.StepContext;
import io.penstock.internal.support.TimedCounter;
import io.penstock.internal.wire.Api;
import io.penstock.internal.wire.KafkaClientsCompat;
import io.penstock.internal.wire.Network;
import io.penstock.internal.wire.Request;
import io.penstock.internal.wire.Response;
import io.penstock.internal.wire.ResponseTooLargeException;
import io.penstock.internal.wire.Route;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * The fetches to one broker. The session's fetch may be held by the broker while its partitions are idle. A partition
 * that becomes ready meanwhile does not wait for it, but goes in a short fetch on another connection. Owned by the
 * engine thread.
 */
final class BrokerFetches {

    /** What the fetches to all brokers share. */
    record Shared(
            StepContext context,
            Network network,
            MetadataUpdater metadata,
            FetchAnswers answers,
            FetchBudget budget,
            TimedCounter counter,
            AtomicLong fetchedBytes,
            Runnable onFetched) {}

    /** One request in flight. */
    private record Flight(
            Route route,
            Map<TopicPartition, FetchTarget> targets,
            long reserved,
            boolean inSession,
            FetchPace.Wait allowedWait,
            long sentAt) {}

    private static final int LAST_VERSION_WITH_TOPIC_NAMES = 12;

    private final Shared shared;
    private final LoopClock clock;
    private final FetchSession session = new FetchSession();
    private final Backoff backoff;
    private final FetchPace pace;
    private final OversizedBatches oversized;
    private final int maxBytes;
    private final byte isolationLevel;
    private final String rack;
    private final List<OwnedPartition> ready = new ArrayList<>();
    private Node node;
    private boolean sessionInFlight;
    private boolean sessionMayBeHeld;
    private boolean shortInFlight;
    private boolean byName;
    private long lastSentAt;

    BrokerFetches(Node node, Shared shared) {
        this.node = node;
        this.shared = shared;
        this.clock = shared.context().clock();
        this.backoff = shared.context().newBackoff();
        AbstractConfig config = shared.context().config();
        this.pace = new FetchPace(
                clock,
                config.getInt(ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG),
                config.getInt(ConsumerConfig.FETCH_MIN_BYTES_CONFIG),
                shared.context().dispatching()
                        && !config.originals().containsKey(ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG));
        this.oversized = new OversizedBatches(shared.context().problems());
        this.maxBytes = config.getInt(ConsumerConfig.FETCH_MAX_BYTES_CONFIG);
        this.isolationLevel = shared.context().isolationLevel().id();
        this.rack = config.getString(ConsumerConfig.CLIENT_RACK_CONFIG);
    }

    long lastSentAt() {
        return lastSentAt;
    }

    /** The partitions offered in this round. */
    List<OwnedPartition> ready() {
        return ready;
    }

    void offer(OwnedPartition state, Node at) {
        node = at;
        ready.add(state);
    }

    /** The session's next fetch waits for a short one, or the partitions in that would never get back into it. */
    boolean canSend() {
        return !ready.isEmpty()
                && !shortInFlight
                && (!sessionInFlight || sessionMayBeHeld)
                && backoff.isDue()
                && pace.isDue()
                && (!byName
                        || shared.metadata()
                                .idCheck()
                                .confirms(
                                        Route.to(node, Route.Lane.CONTROL),
                                        ready.stream()
                                                .map(state -> state.partition().topic())));
    }

    /** Sends the offered partitions, unless the budget has no room. */
    boolean trySend(FetchSizes sizes) {
        boolean inSession = !sessionInFlight;
        List<OwnedPartition> chosen = chosen(sizes, inSession);
        if (chosen.isEmpty()) {
            return true;
        }
        long reserved = sizes.reservation(ready.size());
        if (!shared.budget().tryReserve(reserved)) {
            return false;
        }
        Map<TopicPartition, FetchTarget> targets = new LinkedHashMap<>();
        boolean useTopicIds = true;
        boolean backlog = false;
        for (OwnedPartition state : chosen) {
            FetchTarget target = target(state, sizes);
            targets.put(state.partition(), target);
            useTopicIds &= !target.topicId().equals(Uuid.ZERO_UUID);
            backlog |= target.hasBacklog();
        }
        FetchPace.Wait wait = pace.choose(inSession, backlog, targets.size() < ready.size());
        FetchRequestData body = (inSession ? session.next(targets, useTopicIds) : FetchSession.standalone(targets))
                .setMaxWaitMs(wait.millis())
                .setMinBytes(wait.minBytes())
                .setMaxBytes(Math.min(maxBytes, sizes.recordBytes(targets.size())))
                .setIsolationLevel(isolationLevel)
                .setRackId(rack);
        if (inSession) {
            sessionInFlight = true;
            sessionMayBeHeld = wait.mayBeHeld();
        } else {
            shortInFlight = true;
        }
        lastSentAt = clock.now();
        Route route = Route.to(node, inSession ? Route.Lane.FETCH : Route.Lane.CONTROL);
        Flight flight = new Flight(route, targets, reserved, inSession, wait, lastSentAt);
        shared.network()
                .send(
                        route,
                        new Request<>(
                                useTopicIds ? Api.FETCH : Api.FETCH.upTo(LAST_VERSION_WITH_TOPIC_NAMES),
                                version -> body,
                                wait.millis(),
                                response -> onResponse(flight, response),
                                failure -> onFailure(flight, failure)));
        return true;
    }

    /**
     * The broker reads every partition of a request, even once the response is full. So of those with a backlog, only the
     * longest waiting go in, as many as should fill it.
     */
    private List<OwnedPartition> chosen(FetchSizes sizes, boolean inSession) {
        // A refusal closes the connection, and other requests share that of a short fetch.
        OwnedPartition suspect = inSession ? oversized.nextSuspect(ready) : null;
        if (suspect != null) {
            return List.of(suspect);
        }
        ready.sort(Comparator.comparingLong(OwnedPartition::servedTurn));
        List<OwnedPartition> chosen = new ArrayList<>();
        double room = 1.5 * sizes.responseBytes();
        for (OwnedPartition state : ready) {
            PartitionFeed feed = requireNonNull(state.feed());
            long backlog = feed.endOffset() - feed.cursor().offset();
            if (oversized.isSuspect(state)) {
                continue;
            }
            if (backlog <= 0) {
                chosen.add(state);
            } else if (room > 0) {
                chosen.add(state);
                room -= Math.min(
                        sizes.partitionBytes(true), shared.answers().recent().bytesFor(backlog));
            }
        }
        return chosen;
    }

    private FetchTarget target(OwnedPartition state, FetchSizes sizes) {
        PartitionFeed feed = requireNonNull(state.feed());
        Leader leader = requireNonNull(shared.metadata().view().leader(state.partition()));
        Position from = feed.cursor();
        return new FetchTarget(
                state,
                feed,
                state.topicId(),
                from,
                leader.epoch(),
                sizes.partitionBytes(feed.endOffset() > from.offset()),
                leader.id() != node.id(),
                state.beginRequest());
    }

    private void land(Flight flight) {
        shared.budget().unreserve(flight.reserved());
        if (flight.inSession()) {
            sessionInFlight = false;
        } else {
            shortInFlight = false;
        }
        flight.targets().values().forEach(target -> target.state().endRequest(target.token()));
    }

    private void onResponse(Flight flight, Response<FetchResponseData> response) {
        FetchBudget.Hold hold = shared.budget().hold(response.buffer(), clock.now());
        land(flight);
        Errors error = Errors.forCode(response.body().errorCode());
        List<FetchTarget> answered = error == Errors.NONE ? match(flight, response) : null;
        if (answered == null) {
            discard(flight, error);
        } else {
            if (flight.inSession()) {
                session.onAnswer(response.body().sessionId());
            }
            backoff.reset();
            shared.counter().succeeded(flight.sentAt(), clock.now());
            shared.context().problems().clear(subject(node));
            byName = response.version() <= LAST_VERSION_WITH_TOPIC_NAMES;
            boolean empty = accept(response.body(), answered.iterator(), hold);
            review(flight, empty);
        }
        hold.release(0);
    }

    /** Looks at every partition that was asked for, since a session's answer leaves out those without news. */
    private void review(Flight flight, boolean empty) {
        boolean missedBacklog = false;
        for (FetchTarget target : flight.targets().values()) {
            OwnedPartition state = target.state();
            state.answered(clock.now());
            oversized.answered(state);
            shared.metadata().idCheck().seen(target.partition().topic());
            if (state.isCurrent(target.token()) && target.broughtNothing()) {
                missedBacklog |= target.hasBacklog();
                if (target.isBeyondTheEnd()) {
                    // The broker answers at once for such a partition, which would end every long poll.
                    state.backoff().fail();
                }
            }
        }
        if (flight.inSession()) {
            pace.answered(flight.allowedWait(), clock.now() - flight.sentAt(), empty, missedBacklog);
        }
    }

    /** The target of each partition in the response, in its order; null if it has one that was not asked for. */
    private static @Nullable List<FetchTarget> match(Flight flight, Response<FetchResponseData> response) {
        Map<Uuid, String> names = new HashMap<>();
        if (response.version() > LAST_VERSION_WITH_TOPIC_NAMES) {
            flight.targets()
                    .values()
                    .forEach(target ->
                            names.put(target.topicId(), target.partition().topic()));
        }
        List<FetchTarget> answered = new ArrayList<>();
        for (FetchResponseData.FetchableTopicResponse topic : response.body().responses()) {
            String name = names.getOrDefault(topic.topicId(), topic.topic());
            for (FetchResponseData.PartitionData partition : topic.partitions()) {
                FetchTarget target = flight.targets().get(new TopicPartition(name, partition.partitionIndex()));
                if (target == null) {
                    return null;
                }
                answered.add(target);
            }
        }
        return answered;
    }

    /** Returns whether the response had no records. */
    private boolean accept(FetchResponseData body, Iterator<FetchTarget> targets, FetchBudget.Hold hold) {
        body.nodeEndpoints()
                .forEach(endpoint -> shared.metadata()
                        .view()
                        .brokers()
                        .add(new Node(endpoint.nodeId(), endpoint.host(), endpoint.port(), endpoint.rack())));
        long bytes = 0;
        boolean first = true;
        for (FetchResponseData.FetchableTopicResponse topic : body.responses()) {
            for (FetchResponseData.PartitionData partition : topic.partitions()) {
                FetchTarget target = targets.next();
                if (target.state().isCurrent(target.token()) && target.state().isWanted()) {
                    bytes += shared.answers().accept(target, partition, hold, first);
                }
                first = first && !KafkaClientsCompat.recordBytes(partition).hasRemaining();
            }
        }
        shared.fetchedBytes().addAndGet(bytes);
        if (!body.responses().isEmpty()) {
            shared.onFetched().run();
        }
        return first;
    }

    private void discard(Flight flight, Errors error) {
        shared.counter().failed();
        backoff.fail();
        if (error == Errors.FETCH_SESSION_ID_NOT_FOUND) {
            session.forget();
        } else if (flight.inSession()) {
            session.restart();
        }
        if (error == Errors.FETCH_SESSION_TOPIC_ID_ERROR) {
            shared.metadata().refresh();
        }
        if (backoff.isAtItsLongest()) {
            shared.context()
                    .problems()
                    .report(
                            subject(node),
                            "Broker " + flight.route().address() + " answers fetches with "
                                    + (error == Errors.NONE ? "partitions that were not asked for" : error));
        }
    }

    private void onFailure(Flight flight, KafkaException failure) {
        land(flight);
        shared.counter().failed();
        if (flight.inSession()) {
            session.restart();
        }
        if (failure instanceof ResponseTooLargeException refusal) {
            oversized.refused(flight.targets().values(), refusal);
            return;
        }
        backoff.fail();
        if (failure instanceof UnsupportedVersionException) {
            shared.context().problems().raise(subject(node), failure);
        }
        flight.targets().values().forEach(target -> target.state().readFromLeader());
        shared.metadata().view().brokers().failed(flight.route());
        shared.metadata().refresh();
    }

    /** Closes the fetch session, so that the broker can give its slot to another consumer before it expires. */
    CompletableFuture<Void> close() {
        CompletableFuture<Void> closed = new CompletableFuture<>();
        FetchRequestData body = session.close();
        if (body == null) {
            closed.complete(null);
        } else {
            shared.network()
                    .send(
                            Route.to(node, Route.Lane.CONTROL),
                            Api.FETCH,
                            version -> body,
                            response -> closed.complete(null),
                            failure -> closed.complete(null));
        }
        return closed;
    }

    static String subject(Node node) {
        return "fetch " + node.id();
    }
}
