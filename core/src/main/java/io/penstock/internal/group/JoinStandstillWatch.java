package io.penstock.internal.group;

import io.penstock.internal.subscription.SubscriptionState;
import io.penstock.internal.support.LoopClock;
import io.penstock.internal.support.Standstills;
import io.penstock.internal.support.StepContext;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reports a listener's topics as standstills while its group will not let it in. Such a member cannot learn whether
 * anybody reads them, and if the cause is in the settings or the permissions, nobody does. A rebalance that only waits for
 * a slow member is no standstill. Owned by the engine thread.
 */
final class JoinStandstillWatch {

    private final StepContext context;
    private final SubscriptionState subscriptions;
    private final String groupId;
    private long waitingSince = LoopClock.NEVER;
    private long failingSince = LoopClock.NEVER;

    JoinStandstillWatch(StepContext context, SubscriptionState subscriptions, String groupId) {
        this.context = context;
        this.subscriptions = subscriptions;
        this.groupId = groupId;
    }

    void step(Membership member) {
        if (!context.dispatching()
                || !member.isParticipating()
                || member.isSettled()
                || !subscriptions.owned().isEmpty()) {
            waitingSince = LoopClock.NEVER;
            report(null);
            return;
        }
        waitingSince = Math.min(waitingSince, context.clock().now());
        String problem = context.problems().about(Membership.SUBJECT);
        problem = problem == null ? context.problems().about(Coordinator.SUBJECT) : problem;
        if (problem != null) {
            report("this consumer cannot join its group (" + problem + ")");
        } else if (context.clock().reached(waitingSince + member.longestRebalanceMs())) {
            report("group " + groupId + " has not completed this consumer's join within max.poll.interval.ms");
        } else {
            report(null);
        }
    }

    private void report(@Nullable String cause) {
        if (cause != null) {
            failingSince = Math.min(failingSince, context.clock().now());
            List<Standstills.Entry> entries = subscriptions.topics().stream()
                    .map(topic -> new Standstills.Entry(topic, null, failingSince, cause))
                    .toList();
            context.standstills().replace(this, entries);
        } else if (failingSince != LoopClock.NEVER) {
            failingSince = LoopClock.NEVER;
            context.standstills().replace(this, List.of());
        }
    }
}
