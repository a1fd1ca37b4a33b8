package io.penstock.internal.dispatch.queue;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class LanesByKeyTest {

    @Property(tries = 30, seed = "4")
    void behavesAsAMapEvenWhenHashesCrowd(@ForAll long seed) {
        Random random = new Random(seed);
        LanesByKey lanes = new LanesByKey();
        Map<Long, Lane> model = new HashMap<>();
        for (int step = 0; step < 2000; step++) {
            long key = 1024L * random.nextInt(20) + random.nextInt(4) + 1022;
            assertThat(lanes.get(key)).isSameAs(model.get(key));
            if (model.remove(key) == null) {
                model.put(key, lanes.getOrCreate(key));
            } else {
                lanes.remove(key);
            }
        }
        assertThat(lanes.all()).containsExactlyInAnyOrderElementsOf(model.values());
    }
}
