package io.penstock.faults;

import static org.apache.kafka.common.protocol.ApiKeys.API_VERSIONS;
import static org.apache.kafka.common.protocol.ApiKeys.CONSUMER_GROUP_HEARTBEAT;
import static org.apache.kafka.common.protocol.ApiKeys.FETCH;
import static org.apache.kafka.common.protocol.ApiKeys.FIND_COORDINATOR;
import static org.apache.kafka.common.protocol.ApiKeys.HEARTBEAT;
import static org.apache.kafka.common.protocol.ApiKeys.JOIN_GROUP;
import static org.apache.kafka.common.protocol.ApiKeys.LIST_OFFSETS;
import static org.apache.kafka.common.protocol.ApiKeys.METADATA;
import static org.apache.kafka.common.protocol.ApiKeys.OFFSET_COMMIT;
import static org.apache.kafka.common.protocol.ApiKeys.OFFSET_FETCH;
import static org.apache.kafka.common.protocol.ApiKeys.OFFSET_FOR_LEADER_EPOCH;
import static org.apache.kafka.common.protocol.ApiKeys.SYNC_GROUP;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.testkit.Fault;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Members come and go, and commit what they have read, while a seeded choice of faults strikes. */
@Tag("long")
class RandomFaultsTest extends ProxyFixture {
    private static final int PARTITIONS = 4;
    private static final int ROUNDS = 60;
    private static final int RECORDS_PER_ROUND = 20;
    private static final List<ApiKeys> GROUP_APIS = List.of(
            FIND_COORDINATOR, JOIN_GROUP, SYNC_GROUP, HEARTBEAT, CONSUMER_GROUP_HEARTBEAT, OFFSET_FETCH, OFFSET_COMMIT);
    private static final List<ApiKeys> LEADER_APIS =
            List.of(API_VERSIONS, METADATA, LIST_OFFSETS, OFFSET_FOR_LEADER_EPOCH, FETCH);
    private static final List<Errors> GROUP_ERRORS =
            List.of(Errors.NOT_COORDINATOR, Errors.COORDINATOR_NOT_AVAILABLE, Errors.COORDINATOR_LOAD_IN_PROGRESS);
    private static final List<Errors> FETCH_ERRORS =
            List.of(Errors.NOT_LEADER_OR_FOLLOWER, Errors.UNKNOWN_LEADER_EPOCH, Errors.UNKNOWN_TOPIC_ID);

    private final String topic = KAFKA.createTopic(PARTITIONS);
    private final List<TopicPartition> partitions = IntStream.range(0, PARTITIONS)
            .mapToObj(index -> new TopicPartition(topic, index))
            .toList();
    private final List<Reader> everyMember = new ArrayList<>();

    @ParameterizedTest
    @CsvSource({EAGER + ", 1", COOPERATIVE + ", 2", BY_EPOCH + ", 3"})
    void losesNoRecordAndCommitsTheEnd(String protocol, long seed) {
        Random random = new Random(seed);
        // Under "latest", an error that was taken for a missing offset would skip records.
        partitions.forEach(partition -> KAFKA.commit(group, partition, 0));
        List<Reader> members = new ArrayList<>(List.of(join(protocol)));
        List<Fault> faults = new ArrayList<>();

        for (int round = 0; round < ROUNDS; round++) {
            int from = round * RECORDS_PER_ROUND;
            partitions.forEach(partition -> KAFKA.sendNumbers(partition, from, from + RECORDS_PER_ROUND));
            faults.add(strike(random));
            if (random.nextInt(5) == 0) {
                members.add(join(protocol));
            } else if (members.size() > 1 && random.nextInt(4) == 0) {
                members.remove(random.nextInt(members.size())).close();
            }
            int read = recordsRead();
            pollUntil(() -> recordsRead() > read);
            members.forEach(member -> member.consumer.commitAsync((offsets, error) -> {}));
        }
        faults.forEach(Fault::close);

        pollUntil(() -> {
            members.forEach(member -> member.consumer.commitAsync((offsets, error) -> {}));
            return KAFKA.committed(group).values().stream()
                    .allMatch(each -> each.offset() == ROUNDS * RECORDS_PER_ROUND);
        });
        assertThat(faults.stream().mapToInt(Fault::hits).sum()).isGreaterThan(ROUNDS / 4);
        assertThat(everyMember).flatMap(member -> member.errors).isEmpty();
        for (TopicPartition partition : partitions) {
            Set<String> read = new HashSet<>();
            everyMember.forEach(member -> read.addAll(member.values(partition)));
            assertThat(read).isEqualTo(Set.copyOf(numbers(0, ROUNDS * RECORDS_PER_ROUND)));
        }
    }

    private Reader join(String protocol) {
        List<String> settings = new ArrayList<>(List.of(protocol, "auto.offset.reset=latest", "max.poll.records=50"));
        if (!protocol.equals(BY_EPOCH)) {
            // A member whose leave is lost holds up the group for this long.
            settings.add("session.timeout.ms=2000");
        }
        Reader member = reader(settings.toArray(String[]::new)).subscribe(topic);
        everyMember.add(member);
        return member;
    }

    private Fault strike(Random random) {
        Fault onAnyApi = proxy.on(pick(random, random.nextBoolean() ? GROUP_APIS : LEADER_APIS))
                .times(1);
        return switch (random.nextInt(5)) {
            case 0 -> onAnyApi.cutRequest();
            case 1 -> onAnyApi.cutResponse();
            case 2 -> onAnyApi.delayResponse(Duration.ofMillis(random.nextInt(200)));
            case 3 -> proxy.on(pick(random, GROUP_APIS)).times(1).refuse(pick(random, GROUP_ERRORS));
            default -> failFetched(proxy.on(FETCH).times(1), pick(random, FETCH_ERRORS));
        };
    }

    private int recordsRead() {
        return everyMember.stream().mapToInt(member -> member.records.size()).sum();
    }

    private static <T> T pick(Random random, List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
