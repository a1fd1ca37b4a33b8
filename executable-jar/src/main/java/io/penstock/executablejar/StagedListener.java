package io.penstock.executablejar;

import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.transport.ReceiverContext;
import io.penstock.annotation.ConsumerListener;
import io.penstock.listener.FailurePolicy;
import java.util.concurrent.CompletableFuture;
import org.springframework.stereotype.Component;

/** Returns a stage, and has a failure policy and an observer, which must see the application wherever the stage ends. */
@Component
class StagedListener implements FailurePolicy, ObservationHandler<ReceiverContext<?>> {

    private final Work work;

    StagedListener(Work work) {
        this.work = work;
    }

    @ConsumerListener(id = "staged", topics = "${run}-staged", groupId = "${run}-staged")
    CompletableFuture<?> staged(Order order) {
        Work.requireApplicationLoader();
        CompletableFuture<Void> result = new CompletableFuture<>();
        // The stage ends on the common pool, and only once Penstock is waiting for it.
        CompletableFuture.runAsync(() -> {
            while (result.getNumberOfDependents() == 0) {
                Thread.onSpinWait();
            }
            try {
                work.perform("staged", order);
                result.complete(null);
            } catch (RuntimeException e) {
                result.completeExceptionally(e);
            }
        });
        return result;
    }

    @Override
    public Decision decide(Failure failure) {
        Work.requireApplicationLoader();
        return Decision.deadLetter();
    }

    @Override
    public boolean supportsContext(Observation.Context context) {
        return "penstock.process".equals(context.getName());
    }

    @Override
    public void onStop(ReceiverContext<?> context) {
        Work.requireApplicationLoader();
        System.out.println("Observed an attempt");
    }
}
