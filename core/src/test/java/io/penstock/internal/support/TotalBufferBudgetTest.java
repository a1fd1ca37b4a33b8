package io.penstock.internal.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.List;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TotalBufferBudgetTest {

    private static final long MB = 1 << 20;

    private final TotalBufferBudget budget = new TotalBufferBudget(90 * MB);

    @Test
    void theDefaultFollowsBothLimitsOfTheJvm() {
        assertThat(TotalBufferBudget.defaultTotal(new JvmMemory(256 * MB, 256 * MB)))
                .isEqualTo(64 * MB);
        assertThat(TotalBufferBudget.defaultTotal(new JvmMemory(256 * MB, 10 * MB)))
                .isEqualTo(37 * MB);
    }

    @Test
    void aShareShrinksAndGrowsAsOthersStartAndStop() {
        TotalBufferBudget.Share first = budget.join(64 * MB);
        assertThat(first.getAsLong()).isEqualTo(64 * MB);

        TotalBufferBudget.Share second = budget.join(64 * MB);
        assertThat(List.of(first.getAsLong(), second.getAsLong())).containsOnly(45 * MB);

        second.close();
        second.close();
        assertThat(first.getAsLong()).isEqualTo(64 * MB);
    }

    @Test
    void whatASmallListenerLeavesGoesToTheOthers() {
        List<TotalBufferBudget.Share> shares =
                Stream.of(64 * MB, 2 * MB, 64 * MB).map(budget::join).toList();

        assertThat(shares).map(LongSupplier::getAsLong).containsExactly(44 * MB, 2 * MB, 44 * MB);
    }

    @Test
    void theLowestTotalThatIsSetHoldsUntilItIsWithdrawn() {
        TotalBufferBudget.Share share = budget.join(1000 * MB);
        TotalBufferBudget.Limit high = budget.limitTo(500 * MB);
        TotalBufferBudget.Limit low = budget.limitTo(8 * MB);
        assertThat(share.getAsLong()).isEqualTo(8 * MB);
        low.close();
        assertThat(share.getAsLong()).isEqualTo(500 * MB);
        high.close();
        assertThat(share.getAsLong()).isEqualTo(90 * MB);
    }

    @Test
    void noListenerIsLeftWithTooLittleToMove() {
        budget.limitTo(64 * 1024);
        List<TotalBufferBudget.Share> shares =
                Stream.of(MB, MB, MB).map(budget::join).toList();

        assertThat(shares).map(LongSupplier::getAsLong).containsOnly(64 * 1024L);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> budget.limitTo(64))
                .withMessageContaining("64KB");
    }
}
