package io.penstock.internal.group;

import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Who a request comes from.
 *
 * @param generation the classic generation, or the member epoch of KIP-848
 * @param byEpoch whether the member speaks KIP-848
 */
record MemberIdentity(
        String memberId, int generation, @Nullable String instanceId, boolean byEpoch) {

    static final MemberIdentity NOBODY = new MemberIdentity("", -1, null, false);

    MemberIdentity with(String newMemberId, int newGeneration) {
        return new MemberIdentity(newMemberId, newGeneration, instanceId, byEpoch);
    }

    /** Kafka plans to hide this constructor, but assignors and transactional producers still take the class. */
    @SuppressWarnings("removal")
    ConsumerGroupMetadata describe(String groupId) {
        return new ConsumerGroupMetadata(
                groupId, generation, generation < 0 ? "" : memberId, Optional.ofNullable(instanceId));
    }
}
