package io.penstock.internal.dispatch.queue;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class MemoryBudgetTest {

    @Test
    void aStuckPartitionsOversizedBatchLeavesRoomAlsoAfterALargerOneHasGone() {
        MemoryBudget budget = new MemoryBudget(() -> 1600, () -> {});
        MemoryBudget.Account moving = budget.openAccount();
        MemoryBudget.Account stuck = budget.openAccount();
        moving.chargeRecords(5000);
        stuck.chargeRecords(3000);
        assertThat(moving.hasRoom()).isFalse();

        moving.chargeRecords(-5000);

        assertThat(moving.hasRoom()).isTrue();
        assertThat(stuck.hasRoom()).isFalse();
    }
}
