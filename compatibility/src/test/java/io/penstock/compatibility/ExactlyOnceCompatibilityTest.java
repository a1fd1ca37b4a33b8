package io.penstock.compatibility;

import io.penstock.internal.dispatch.Mode;
import io.penstock.internal.dispatch.history.ExactlyOnceTrial;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** The newest broker has the same trial in the tests of core. */
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class ExactlyOnceCompatibilityTest {

    @TempDir
    Path directory;

    @Test
    @EnabledIfSystemProperty(named = "exactly-once.broker", matches = "KAFKA_2_8")
    void thePoolPublishesEachResultOnceOnKafka28() throws IOException {
        run(BrokerRelease.KAFKA_2_8, Mode.POOL_BY_KEY);
    }

    @Test
    @EnabledIfSystemProperty(named = "exactly-once.broker", matches = "KAFKA_3_9")
    void aConsumersOwnThreadPublishesEachResultOnceOnKafka39() throws IOException {
        run(BrokerRelease.KAFKA_3_9, Mode.OWN_THREAD);
    }

    private void run(BrokerRelease broker, Mode mode) throws IOException {
        ExactlyOnceTrial.run(broker.kafka(), directory, mode, "classic", broker::killAndStart);
    }
}
