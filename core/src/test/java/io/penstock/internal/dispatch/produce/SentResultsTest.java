package io.penstock.internal.dispatch.produce;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.MockProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.Test;

class SentResultsTest {

    private final MockProducer<byte[], byte[]> producer =
            new MockProducer<>(false, null, new ByteArraySerializer(), new ByteArraySerializer());
    private final List<ProducerRecord<byte[], byte[]>> results = Stream.of("a", "b", "a", "b")
            .map(key -> new ProducerRecord<>("results", key.getBytes(UTF_8), new byte[0]))
            .toList();
    private final SentResults sent = new SentResults(results);

    @Test
    void aResultThatPassedAFailedOneOfItsKeyIsSentAgain() {
        sent.sendWith(producer, 1000);
        producer.errorNext(new KafkaException("down"));
        producer.flush();

        assertThat(sent.outcome()).isInstanceOf(SendOutcome.Failed.class);
        assertThat(sent.outcome().stored()).containsExactlyInAnyOrder(results.get(1), results.get(3));
    }

    @Test
    void theFirstRefusalIsBlamedAndNotItsNeighbours() {
        RuntimeException invalid = new InvalidRecordException("invalid");
        sent.sendWith(producer, 1000);
        producer.errorNext(new KafkaException("part of a batch with an invalid record"));
        producer.errorNext(invalid);
        producer.errorNext(invalid);

        assertThat(sent.outcome())
                .isInstanceOfSatisfying(
                        SendOutcome.Refused.class,
                        refused -> assertThat(refused.result()).isSameAs(results.get(1)));
    }
}
