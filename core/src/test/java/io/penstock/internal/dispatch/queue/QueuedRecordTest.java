package io.penstock.internal.dispatch.queue;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.penstock.internal.dispatch.progress.KeyHash;
import org.junit.jupiter.api.Test;

class QueuedRecordTest {

    @Test
    void anIllegalChangeOfStateIsRefused() {
        QueuedRecord record = new QueuedRecord(new RecordChunk());
        record.reset(0, 17, KeyHash.NO_KEY);
        record.moveTo(QueuedRecord.WAITING);

        assertThatThrownBy(() -> record.moveTo(QueuedRecord.RUNNING))
                .hasMessage("Offset 17 cannot go from WAITING to RUNNING");
        record.moveTo(QueuedRecord.GONE);
        assertThatThrownBy(() -> record.moveTo(QueuedRecord.READY))
                .hasMessage("Offset 17 cannot go from GONE to READY");
    }
}
