package io.penstock.listener;

import java.time.Instant;

/** A place in a partition to go on from. */
public sealed interface SeekTarget {

    static SeekTarget offset(long offset) {
        return new Offset(offset);
    }

    static SeekTarget time(Instant time) {
        return new Time(time);
    }

    static SeekTarget beginning() {
        return Edge.BEGINNING;
    }

    static SeekTarget end() {
        return Edge.END;
    }

    /** The record with this offset, or the next that exists. */
    record Offset(long offset) implements SeekTarget {

        public Offset {
            if (offset < 0) {
                throw new IllegalArgumentException("An offset must not be negative: " + offset);
            }
        }
    }

    /** The first record stamped at or after this time, or the end if there is none. */
    record Time(Instant time) implements SeekTarget {

        public Time {
            if (time.isBefore(Instant.EPOCH)) {
                throw new IllegalArgumentException("A time to seek to must not lie before 1970: " + time);
            }
        }
    }

    /** One of the partition's two ends. */
    enum Edge implements SeekTarget {
        BEGINNING,
        END
    }
}
