package io.penstock.internal.dispatch.progress;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class OffsetSetTest {

    @Property(tries = 50, seed = "3")
    void behavesAsASortedSet(@ForAll long seed) {
        Random random = new Random(seed);
        int range = 1 << random.nextInt(4, 16);
        OffsetSet set = new OffsetSet();
        TreeSet<Long> model = new TreeSet<>();
        for (int step = 0; step < 500; step++) {
            long offset = random.nextInt(range);
            long last = offset + random.nextInt(150);
            Set<Long> present = model.subSet(offset, last + 1);
            if (step % 10 == 0 && present.isEmpty()) {
                set.addRange(offset, last);
                LongStream.rangeClosed(offset, last).forEach(model::add);
            } else if (present.size() == last - offset + 1) {
                set.removeRange(offset, last);
                present.clear();
            } else if (random.nextBoolean() && model.add(offset)) {
                set.add(offset);
            } else {
                long victim = Objects.requireNonNullElse(model.ceiling(offset), offset);
                assertThat(set.remove(victim)).isEqualTo(model.remove(victim));
            }
            assertThat(set.first()).isEqualTo(model.isEmpty() ? OffsetSet.NONE : model.first());
            assertThat(set.below(offset))
                    .isEqualTo(model.headSet(offset).stream()
                            .mapToLong(each -> each)
                            .toArray());
        }
    }
}
