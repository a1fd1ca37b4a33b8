package io.penstock.internal.group;

import org.jspecify.annotations.Nullable;

/**
 * Who a request comes from.
 *
 * @param generation the classic generation, or the member epoch of KIP-848
 * @param byEpoch whether it is the latter
 */
record Identity(String memberId, int generation, @Nullable String instanceId, boolean byEpoch) {

    static final Identity NOBODY = new Identity("", -1, null, false);

    Identity with(String newMemberId, int newGeneration) {
        return new Identity(newMemberId, newGeneration, instanceId, byEpoch);
    }
}
