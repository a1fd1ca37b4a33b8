package io.penstock.internal.dispatch.progress;

import java.util.Arrays;

/**
 * A set of offsets: a bitmap that stores only the words in use, so that its size follows the number of offsets and not
 * the distance between them. It is quickest when it grows at its top and shrinks near its bottom. Guarded by its owner's
 * lock.
 */
final class OffsetSet {

    /** What {@link #first} gives for an empty set. */
    static final long NONE = Long.MAX_VALUE;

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

    /** The offset must not be present. */
    void add(long offset) {
        long key = offset >>> WORD_SHIFT;
        int at = head < tail && keys[tail - 1] == key ? tail - 1 : findOrInsert(key);
        words[at] |= 1L << offset;
        size++;
    }

    /** Adds every offset from the first through the last, none of which may be present. */
    void addRange(long first, long last) {
        for (long key = first >>> WORD_SHIFT; key <= last >>> WORD_SHIFT; key++) {
            int at = findOrInsert(key);
            words[at] |= mask(key, first, last);
        }
        size += (int) (last - first + 1);
    }

    /** Removes every offset from the first through the last, all of which must be present. */
    void removeRange(long first, long last) {
        for (long key = first >>> WORD_SHIFT; key <= last >>> WORD_SHIFT; key++) {
            words[find(key)] &= ~mask(key, first, last);
        }
        size -= (int) (last - first + 1);
        skipEmptyWords();
    }

    /** The bits of one word that stand for offsets in the range. */
    private static long mask(long key, long first, long last) {
        long fromFirst = key == first >>> WORD_SHIFT ? -1L << first : -1L;
        return key == last >>> WORD_SHIFT ? fromFirst & (-1L >>> ~last) : fromFirst;
    }

    private void skipEmptyWords() {
        while (head < tail && words[head] == 0) {
            head++;
        }
    }

    private int findOrInsert(long key) {
        if (tail == keys.length) {
            repack();
        }
        int found = head == tail || keys[tail - 1] < key ? -tail - 1 : find(key);
        if (found >= 0) {
            return found;
        }
        int at = -found - 1;
        System.arraycopy(keys, at, keys, at + 1, tail - at);
        System.arraycopy(words, at, words, at + 1, tail - at);
        tail++;
        keys[at] = key;
        words[at] = 0;
        return at;
    }

    boolean contains(long offset) {
        int at = find(offset >>> WORD_SHIFT);
        return at >= 0 && (words[at] & (1L << offset)) != 0;
    }

    /** Returns whether it was present. */
    boolean remove(long offset) {
        int at = find(offset >>> WORD_SHIFT);
        if (at < 0 || (words[at] & (1L << offset)) == 0) {
            return false;
        }
        words[at] &= ~(1L << offset);
        size--;
        skipEmptyWords();
        return true;
    }

    long first() {
        return size == 0 ? NONE : (keys[head] << WORD_SHIFT) + Long.numberOfTrailingZeros(words[head]);
    }

    /** How many offsets are at most this one. It counts from the top, where the offset is expected to be. */
    int countThrough(long offset) {
        long key = offset >> WORD_SHIFT;
        int above = 0;
        for (int at = tail - 1; at >= head && keys[at] >= key; at--) {
            above += Long.bitCount(keys[at] > key ? words[at] : words[at] >>> offset >>> 1);
        }
        return size - above;
    }

    /** A copy, in rising order. */
    long[] below(long end) {
        long[] found = new long[countThrough(end - 1)];
        int count = 0;
        for (int at = head; count < found.length; at++) {
            for (long word = words[at]; word != 0 && count < found.length; word &= word - 1) {
                found[count++] = (keys[at] << WORD_SHIFT) + Long.numberOfTrailingZeros(word);
            }
        }
        return found;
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
