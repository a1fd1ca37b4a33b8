package io.penstock.internal.dispatch.offsets;

import java.util.Arrays;
import java.util.stream.LongStream;

/**
 * A set of offsets that grows at its top: a bitmap that stores only the words in use, so that its size follows the
 * number of offsets and not the distance between them.
 */
final class OpenOffsets {

    private static final int WORD_SHIFT = 6;

    /** Between head and tail, in rising order. The first word is never zero. */
    private long[] keys = new long[4];

    private long[] words = new long[4];
    private int head;
    private int tail;
    private int lastHit;
    private int size;

    int size() {
        return size;
    }

    /** The offset must be above all that are present. */
    void add(long offset) {
        long key = offset >>> WORD_SHIFT;
        if (head == tail || keys[tail - 1] != key) {
            if (tail == keys.length) {
                repack();
            }
            keys[tail] = key;
            words[tail++] = 0;
        }
        words[tail - 1] |= 1L << offset;
        size++;
    }

    boolean contains(long offset) {
        int at = find(offset >>> WORD_SHIFT);
        return at >= 0 && (words[at] & (1L << offset)) != 0;
    }

    void remove(long offset) {
        int at = find(offset >>> WORD_SHIFT);
        if (at >= 0 && (words[at] & (1L << offset)) != 0) {
            words[at] &= ~(1L << offset);
            size--;
            while (head < tail && words[head] == 0) {
                head++;
            }
        }
    }

    void removeFrom(long offset) {
        long key = offset >>> WORD_SHIFT;
        while (head < tail && keys[tail - 1] > key) {
            size -= Long.bitCount(words[--tail]);
        }
        if (head < tail && keys[tail - 1] == key) {
            size -= Long.bitCount(words[tail - 1] >>> offset);
            words[tail - 1] &= (1L << offset) - 1;
        }
        if (size == 0) {
            head = tail;
        }
    }

    /** The set must not be empty. */
    long first() {
        return (keys[head] << WORD_SHIFT) + Long.numberOfTrailingZeros(words[head]);
    }

    /** In rising order. */
    LongStream below(long end) {
        LongStream.Builder found = LongStream.builder();
        for (int at = head; at < tail; at++) {
            for (long word = words[at]; word != 0; word &= word - 1) {
                long offset = (keys[at] << WORD_SHIFT) + Long.numberOfTrailingZeros(word);
                if (offset >= end) {
                    return found.build();
                }
                found.add(offset);
            }
        }
        return found.build();
    }

    private int find(long key) {
        if (lastHit >= head && lastHit < tail && keys[lastHit] == key) {
            return lastHit;
        }
        lastHit = Arrays.binarySearch(keys, head, tail, key);
        return lastHit;
    }

    private void repack() {
        int used = 0;
        for (int at = head; at < tail; at++) {
            if (words[at] != 0) {
                keys[used] = keys[at];
                words[used++] = words[at];
            }
        }
        head = 0;
        tail = used;
        if (used > keys.length / 2) {
            keys = Arrays.copyOf(keys, 2 * keys.length);
            words = Arrays.copyOf(words, keys.length);
        }
    }
}
