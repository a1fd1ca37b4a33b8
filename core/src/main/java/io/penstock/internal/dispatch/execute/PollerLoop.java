package io.penstock.internal.dispatch.execute;

import io.penstock.internal.record.BatchDecoder;
import org.jspecify.annotations.Nullable;

/** A member's thread in the pool, which only decodes. The thread owns the decoder. */
final class PollerLoop implements ThreadHost.ThreadLoop {

    private final SchedulerLock lock;
    private final RecordIntake intake;
    private final BatchDecoder decoder;

    PollerLoop(SchedulerLock lock, RecordIntake intake, boolean checkCrcs) {
        this.lock = lock;
        this.intake = intake;
        decoder = new BatchDecoder(checkCrcs);
    }

    @Override
    public @Nullable Runnable nextJob() {
        if (intake.isClosed()) {
            return null;
        }
        Runnable decoding = decoding();
        return decoding == null ? new Rest(intake.bell(), false) : decoding;
    }

    /** The job of decoding one chunk, or null if there is none to decode. */
    @Nullable
    Runnable decoding() {
        RecordIntake.Loan loan = lock.<RecordIntake.@Nullable Loan>read(intake::lend);
        return loan == null ? null : () -> intake.decode(decoder, loan, true);
    }

    @Override
    public void close() {
        decoder.close();
    }
}
