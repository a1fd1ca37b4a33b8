package io.penstock.internal.dispatch.produce;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.junit.jupiter.api.Test;

class TopicLimitsTest {

    private static final Exception TOO_LARGE = new RecordTooLargeException();

    private final TopicLimits limits = new TopicLimits("results", 10_000, false);

    private static ProducerRecord<byte[], byte[]> result(String key, int bytes) {
        return new ProducerRecord<>("results", key == null ? null : key.getBytes(UTF_8), new byte[bytes]);
    }

    @Test
    void settingsDecideAllButTheLastFewBytes() {
        limits.learn(new TopicFacts(1, 5000, true));

        assertThat(limits.isProven(result("a", 4800))).isTrue();
        assertThat(limits.isProven(result("a", 4990))).isFalse();
        assertThat(limits.objectionTo(result("a", 4990))).isNull();
        assertThat(limits.objectionTo(result("a", 5000))).hasMessageContaining("max.message.bytes is 5000");
        assertThat(limits.objectionTo(result(null, 1))).hasMessageContaining("compacted");
    }

    @Test
    void withoutSettingsOnlyWhatHasBeenAcceptedIsProven() {
        limits.learn(new TopicFacts(1, null, false));
        assertThat(limits.isProven(result("a", 1))).isFalse();

        limits.accepted(result("a", 100));

        assertThat(limits.isProven(result("b", 100))).isTrue();
        assertThat(limits.isProven(result("b", 101))).isFalse();
        assertThat(limits.isProven(result(null, 1))).isFalse();
        assertThat(limits.isProven(new ProducerRecord<>("results", null, 5L, new byte[1], new byte[1])))
                .isFalse();
        assertThat(limits.objectionTo(result("a", 10_000))).hasMessageContaining("producer.max.request.size");
    }

    @Test
    void aRefusalCountsFromItsFirstUseAndIsThenPutToTheTestAgain() {
        long hour = TimeUnit.HOURS.toNanos(1);
        limits.refused(result("a", 3000), false, TOO_LARGE);

        assertThat(limits.refusalOf(result("b", 2000), () -> hour)).isNull();
        assertThat(limits.refusalOf(result("b", 3001), () -> hour)).isSameAs(TOO_LARGE);
        assertThat(limits.refusalOf(result("b", 3001), () -> 2 * hour)).isNull();
    }

    @Test
    void aCompressedResultThatIsRefusedSaysNothingAboutOtherKeys() {
        limits.refused(result("a", 3000), true, TOO_LARGE);

        assertThat(limits.refusalOf(result("b", 4000), () -> 0)).isNull();
        assertThat(limits.refusalOf(result("a", 3000), () -> 0)).isSameAs(TOO_LARGE);
    }
}
