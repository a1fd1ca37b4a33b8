package io.penstock.benchmarks.data;

import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The content of one topic. Records are numbered from zero and dealt to the busy partitions in turn, so the checksum
 * of any tail of the topic can be worked out without reading it.
 *
 * @param keys how many distinct keys, or zero for records without one
 */
public record Dataset(int records, int valueBytes, String compression, int partitions, int keys, Set<Trait> traits) {

    /** Ways in which a topic differs from evenly spread text records in full batches. */
    public enum Trait {
        JSON,
        /** The hottest key of a partition is drawn the square root of its key count times as often as the mean. */
        SKEWED,
        HEADERS,
        ONE_RECORD_BATCHES,
        /** Every second transaction is aborted. */
        ABORTS,
        ONE_BUSY_PARTITION
    }

    public static Dataset of(int records, int valueBytes, String compression, Trait... traits) {
        return new Dataset(records, valueBytes, compression, 16, 0, Set.of(traits));
    }

    public Dataset withPartitions(int count) {
        return new Dataset(records, valueBytes, compression, count, keys, traits);
    }

    public Dataset withKeys(int count) {
        return new Dataset(records, valueBytes, compression, partitions, count, traits);
    }

    public Dataset withValueBytes(int bytes) {
        return new Dataset(records, bytes, compression, partitions, keys, traits);
    }

    public Dataset scaled(double factor) {
        return new Dataset(wholeRounds(records * factor), valueBytes, compression, partitions, keys, traits);
    }

    public boolean has(Trait trait) {
        return traits.contains(trait);
    }

    public int busyPartitions() {
        return has(Trait.ONE_BUSY_PARTITION) ? 1 : partitions;
    }

    /** The size of the tail nearest to {@code wanted} records that starts at the same offset in every partition. */
    public int tail(double wanted) {
        // Transaction markers and aborted records take offsets too, so such a topic is only ever read whole.
        return has(Trait.ABORTS) ? records : Math.min(records, wholeRounds(wanted));
    }

    /** Spells out every property, so that a topic kept from an earlier run is reused only if it is the same. */
    public String topic() {
        return Stream.concat(
                        Stream.of(records + "x" + valueBytes, compression, "p" + partitions, "k" + keys),
                        traits.stream().sorted().map(Trait::name))
                .collect(Collectors.joining("-"))
                .toLowerCase(Locale.ROOT)
                .replace('_', '-');
    }

    private int wholeRounds(double count) {
        return Math.max(1, (int) (count / busyPartitions())) * busyPartitions();
    }
}
