package io.penstock.internal.dispatch.queue;

import io.penstock.listener.OnFailure;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * An operator's request to skip or dead-letter one record. Its answer completes under the scheduler's lock.
 *
 * @param action skip or dead-letter
 */
public record GiveUpRequest(OnFailure action, long madeAt, CompletableFuture<Void> answer) {

    public void carriedOut() {
        answer.complete(null);
    }

    public void failed(String why, @Nullable Throwable cause) {
        answer.completeExceptionally(new IllegalStateException(why, cause));
    }
}
