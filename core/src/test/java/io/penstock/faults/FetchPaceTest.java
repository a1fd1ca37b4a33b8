package io.penstock.faults;

import static org.apache.kafka.common.protocol.ApiKeys.FETCH;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.testkit.Fault;
import io.penstock.testkit.ProxiedRequest;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.FetchResponseData;
import org.junit.jupiter.api.Test;

/** Fetches that a broker answers at once and with nothing are not repeated as fast as it can answer. */
class FetchPaceTest extends ProxyFixture {

    @Test
    void aPositionWithinAnOpenTransactionIsAskedForAtTheRetryPace() {
        TopicPartition partition = newPartition(Map.of());
        try (Producer<byte[], byte[]> producer = openTransaction(partition)) {
            KAFKA.sendNumbers(partition, 1, 100);
            KAFKA.commit(group, partition, 50);
            Reader reader = reader("isolation.level=read_committed", "retry.backoff.ms=200", "retry.backoff.max.ms=200")
                    .assign(partition);

            assertThat(timeForFetches(6)).isGreaterThan(Duration.ofMillis(5 * 150));

            producer.commitTransaction();
            expectNumbers(reader, 50, 100);
        }
    }

    @Test
    void aBrokerThatKeepsNoFetchIsAskedAtASlowingPace() {
        Fault atOnce = proxy.on(FETCH)
                .rewrite(
                        FetchResponseData.class,
                        response -> response.responses().clear());
        Reader reader = reader("fetch.max.wait.ms=5000").assign(HUNDRED);

        assertThat(timeForFetches(16)).isGreaterThan(Duration.ofMillis(500));

        atOnce.close();
        expectNumbers(reader, 0, 100);
    }

    private Duration timeForFetches(int count) {
        pollThrough(count, FETCH);
        List<ProxiedRequest> fetches = proxy.requests(FETCH);
        return Duration.ofNanos(
                fetches.get(fetches.size() - 1).arrivalNanos() - fetches.get(0).arrivalNanos());
    }
}
