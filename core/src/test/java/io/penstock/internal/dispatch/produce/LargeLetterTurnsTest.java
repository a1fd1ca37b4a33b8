package io.penstock.internal.dispatch.produce;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class LargeLetterTurnsTest {

    @Test
    void turnsComeInOrderAndOneThatIsGivenUpHoldsNobodyBack() {
        LargeLetterTurns turns = new LargeLetterTurns(1);
        CompletableFuture<Void> first = turns.request();
        CompletableFuture<Void> second = turns.request();
        CompletableFuture<Void> third = turns.request();
        assertThat(first).isDone();

        turns.end(second);
        assertThat(third).isNotDone();

        turns.end(first);
        assertThat(third).isDone();
    }
}
