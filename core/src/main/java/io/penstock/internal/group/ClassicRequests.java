package io.penstock.internal.group;

import java.util.List;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.SyncGroupRequestData;

/** Builds the requests of the classic group protocol. */
record ClassicRequests(String groupId, int sessionTimeoutMs, int rebalanceTimeoutMs) {

    private static final String PROTOCOL_TYPE = "consumer";
    private static final int FIRST_BATCHED_LEAVE_VERSION = 3;
    private static final int MAX_REASON_LENGTH = 255;

    JoinGroupRequestData join(
            MemberIdentity member, String reason, List<JoinGroupRequestData.JoinGroupRequestProtocol> protocols) {
        JoinGroupRequestData body = new JoinGroupRequestData()
                .setGroupId(groupId)
                .setMemberId(member.memberId())
                .setGroupInstanceId(member.instanceId())
                .setSessionTimeoutMs(sessionTimeoutMs)
                .setRebalanceTimeoutMs(rebalanceTimeoutMs)
                .setProtocolType(PROTOCOL_TYPE)
                .setReason(reason.substring(0, Math.min(reason.length(), MAX_REASON_LENGTH)));
        // Kafka's collection links its elements, so one that an earlier attempt has used cannot be added again.
        // Its add() has a parameter type that moves between releases; addAll() has not.
        body.protocols()
                .addAll(protocols.stream()
                        .map(JoinGroupRequestData.JoinGroupRequestProtocol::duplicate)
                        .toList());
        return body;
    }

    SyncGroupRequestData sync(
            MemberIdentity member, String assignor, List<SyncGroupRequestData.SyncGroupRequestAssignment> assignments) {
        return new SyncGroupRequestData()
                .setGroupId(groupId)
                .setMemberId(member.memberId())
                .setGenerationId(member.generation())
                .setGroupInstanceId(member.instanceId())
                .setProtocolType(PROTOCOL_TYPE)
                .setProtocolName(assignor)
                .setAssignments(assignments);
    }

    HeartbeatRequestData heartbeat(MemberIdentity member) {
        return new HeartbeatRequestData()
                .setGroupId(groupId)
                .setMemberId(member.memberId())
                .setGenerationId(member.generation())
                .setGroupInstanceId(member.instanceId());
    }

    LeaveGroupRequestData leave(MemberIdentity member, int version) {
        LeaveGroupRequestData body = new LeaveGroupRequestData().setGroupId(groupId);
        return version < FIRST_BATCHED_LEAVE_VERSION
                ? body.setMemberId(member.memberId())
                : body.setMembers(List.of(new LeaveGroupRequestData.MemberIdentity()
                        .setMemberId(member.memberId())
                        .setGroupInstanceId(member.instanceId())));
    }
}
