package io.penstock.internal.wire;

import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import org.apache.kafka.common.message.ApiMessageType;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.apache.kafka.common.message.DescribeConfigsResponseData;
import org.apache.kafka.common.message.DescribeGroupsResponseData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.HeartbeatResponseData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.LeaveGroupResponseData;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.message.OffsetFetchResponseData;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.ApiMessage;

/**
 * A Kafka API, with the versions that Penstock implements.
 *
 * @param <R> its response
 */
public record Api<R extends ApiMessage>(
        ApiMessageType type, int minVersion, int maxVersion, Supplier<R> newResponse, ToIntFunction<R> throttleMs) {

    static final Api<ApiVersionsResponseData> API_VERSIONS = new Api<>(
            ApiMessageType.API_VERSIONS, 0, 4, ApiVersionsResponseData::new, ApiVersionsResponseData::throttleTimeMs);
    public static final Api<MetadataResponseData> METADATA =
            new Api<>(ApiMessageType.METADATA, 4, 13, MetadataResponseData::new, MetadataResponseData::throttleTimeMs);
    public static final Api<FetchResponseData> FETCH =
            new Api<>(ApiMessageType.FETCH, 4, 17, FetchResponseData::new, FetchResponseData::throttleTimeMs);
    public static final Api<ListOffsetsResponseData> LIST_OFFSETS = new Api<>(
            ApiMessageType.LIST_OFFSETS, 2, 10, ListOffsetsResponseData::new, ListOffsetsResponseData::throttleTimeMs);
    public static final Api<OffsetForLeaderEpochResponseData> OFFSET_FOR_LEADER_EPOCH = new Api<>(
            ApiMessageType.OFFSET_FOR_LEADER_EPOCH,
            3,
            4,
            OffsetForLeaderEpochResponseData::new,
            OffsetForLeaderEpochResponseData::throttleTimeMs);
    public static final Api<FindCoordinatorResponseData> FIND_COORDINATOR = new Api<>(
            ApiMessageType.FIND_COORDINATOR,
            1,
            6,
            FindCoordinatorResponseData::new,
            FindCoordinatorResponseData::throttleTimeMs);
    public static final Api<JoinGroupResponseData> JOIN_GROUP = new Api<>(
            ApiMessageType.JOIN_GROUP, 2, 9, JoinGroupResponseData::new, JoinGroupResponseData::throttleTimeMs);
    public static final Api<SyncGroupResponseData> SYNC_GROUP = new Api<>(
            ApiMessageType.SYNC_GROUP, 1, 5, SyncGroupResponseData::new, SyncGroupResponseData::throttleTimeMs);
    public static final Api<HeartbeatResponseData> HEARTBEAT = new Api<>(
            ApiMessageType.HEARTBEAT, 1, 4, HeartbeatResponseData::new, HeartbeatResponseData::throttleTimeMs);
    public static final Api<LeaveGroupResponseData> LEAVE_GROUP = new Api<>(
            ApiMessageType.LEAVE_GROUP, 1, 5, LeaveGroupResponseData::new, LeaveGroupResponseData::throttleTimeMs);
    public static final Api<ConsumerGroupHeartbeatResponseData> CONSUMER_GROUP_HEARTBEAT = new Api<>(
            ApiMessageType.CONSUMER_GROUP_HEARTBEAT,
            0,
            1,
            ConsumerGroupHeartbeatResponseData::new,
            ConsumerGroupHeartbeatResponseData::throttleTimeMs);
    public static final Api<OffsetCommitResponseData> OFFSET_COMMIT = new Api<>(
            ApiMessageType.OFFSET_COMMIT,
            3,
            10,
            OffsetCommitResponseData::new,
            OffsetCommitResponseData::throttleTimeMs);
    public static final Api<OffsetFetchResponseData> OFFSET_FETCH = new Api<>(
            ApiMessageType.OFFSET_FETCH, 3, 9, OffsetFetchResponseData::new, OffsetFetchResponseData::throttleTimeMs);
    public static final Api<DescribeGroupsResponseData> DESCRIBE_GROUPS = new Api<>(
            ApiMessageType.DESCRIBE_GROUPS,
            1,
            5,
            DescribeGroupsResponseData::new,
            DescribeGroupsResponseData::throttleTimeMs);
    public static final Api<ConsumerGroupDescribeResponseData> CONSUMER_GROUP_DESCRIBE = new Api<>(
            ApiMessageType.CONSUMER_GROUP_DESCRIBE,
            0,
            1,
            ConsumerGroupDescribeResponseData::new,
            ConsumerGroupDescribeResponseData::throttleTimeMs);
    public static final Api<DescribeConfigsResponseData> DESCRIBE_CONFIGS = new Api<>(
            ApiMessageType.DESCRIBE_CONFIGS,
            1,
            4,
            DescribeConfigsResponseData::new,
            DescribeConfigsResponseData::throttleTimeMs);

    /** For a request that later versions cannot express. */
    public Api<R> upTo(int version) {
        return new Api<>(type, minVersion, Math.min(maxVersion, version), newResponse, throttleMs);
    }

    /** For a request that earlier versions cannot express. */
    public Api<R> from(int version) {
        return new Api<>(type, Math.max(minVersion, version), maxVersion, newResponse, throttleMs);
    }

    /** The highest version that both Penstock and the loaded kafka-clients know. */
    int highestKnown() {
        return Math.min(maxVersion, type.highestSupportedVersion(false));
    }
}
