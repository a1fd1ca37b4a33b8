package io.penstock.internal.dispatch.queue;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The lanes of the keys that are live, in an open-addressed table, so that a look-up makes no object. */
final class LanesByKey {

    private static final int LEAST_SLOTS = 16;
    /** A table up to this size is kept when it empties, since the next run would only grow it again. */
    private static final int KEPT_SLOTS = 4096;

    private @Nullable Lane[] slots = new Lane[LEAST_SLOTS];
    private int size;

    @Nullable
    Lane get(long keyHash) {
        return slots[slotOf(keyHash)];
    }

    Lane getOrCreate(long keyHash) {
        int slot = slotOf(keyHash);
        Lane lane = slots[slot];
        if (lane == null) {
            lane = new Lane(keyHash);
            slots[slot] = lane;
            if (++size > slots.length / 2) {
                grow();
            }
        }
        return lane;
    }

    /** The key must have a lane. Those after it move up, so that no search ends early at the gap. */
    void remove(long keyHash) {
        int mask = slots.length - 1;
        int gap = slotOf(keyHash);
        int at = (gap + 1) & mask;
        for (Lane lane = slots[at]; lane != null; lane = slots[at]) {
            if (((at - home(lane.keyHash())) & mask) >= ((at - gap) & mask)) {
                slots[gap] = lane;
                gap = at;
            }
            at = (at + 1) & mask;
        }
        slots[gap] = null;
        if (--size == 0 && slots.length > KEPT_SLOTS) {
            slots = new Lane[LEAST_SLOTS];
        }
    }

    /** A copy. */
    List<Lane> all() {
        List<Lane> lanes = new ArrayList<>(size);
        for (Lane lane : slots) {
            if (lane != null) {
                lanes.add(lane);
            }
        }
        return lanes;
    }

    private int home(long keyHash) {
        return Long.hashCode(keyHash) & (slots.length - 1);
    }

    /** The slot that holds the key's lane, or the free one where it belongs. */
    private int slotOf(long keyHash) {
        int slot = home(keyHash);
        for (Lane lane = slots[slot]; lane != null && lane.keyHash() != keyHash; lane = slots[slot]) {
            slot = (slot + 1) & (slots.length - 1);
        }
        return slot;
    }

    private void grow() {
        List<Lane> lanes = all();
        slots = new Lane[2 * slots.length];
        lanes.forEach(lane -> slots[slotOf(lane.keyHash())] = lane);
    }
}
