package io.penstock.benchmarks.data;

/**
 * Folds a record's number, length and last byte into one term. The low bits of a term hold a one, so that a single sum
 * of terms is both the count and the checksum, in whatever order records arrive.
 */
public final class Checksum {

    static final int NUMBER_DIGITS = 5;
    private static final int COUNT_BITS = 26;

    private Checksum() {}

    public static long of(String value) {
        return term(number(value), value.length(), value.charAt(value.length() - 1));
    }

    public static long of(byte[] value) {
        return term(number(value), value.length, value[value.length - 1]);
    }

    public static long of(Order order) {
        return term(
                order.number(),
                order.lines().size(),
                order.note().charAt(order.note().length() - 1));
    }

    public static int number(String value) {
        int number = 0;
        for (int i = 0; i < NUMBER_DIGITS; i++) {
            number = (number << 6) | (value.charAt(i) - '0');
        }
        return number;
    }

    public static int number(byte[] value) {
        int number = 0;
        for (int i = 0; i < NUMBER_DIGITS; i++) {
            number = (number << 6) | (value[i] - '0');
        }
        return number;
    }

    /** The sum of the terms of the records numbered {@code from} up to, but not including, {@code to}. */
    public static long expected(Dataset data, int from, int to) {
        int size = data.has(Dataset.Trait.JSON) ? Order.LINES : data.valueBytes();
        long sum = 0;
        for (int number = from; number < to; number++) {
            sum += term(number, size, lastCharacter(number));
        }
        return sum;
    }

    public static int count(long sum) {
        return (int) (sum & ((1L << COUNT_BITS) - 1));
    }

    /** Makes a text value that of the record with this number. */
    public static void stamp(byte[] value, int number) {
        for (int i = 0; i < NUMBER_DIGITS; i++) {
            value[i] = (byte) ('0' + ((number >> (6 * (NUMBER_DIGITS - 1 - i))) & 63));
        }
        value[value.length - 1] = (byte) lastCharacter(number);
    }

    static char lastCharacter(int number) {
        return (char) ('a' + number % 26);
    }

    private static long term(int number, int size, int last) {
        long mixed = (((long) number << 32) | ((long) size << 8) | last) * 0x9E3779B97F4A7C15L;
        // Not linear, so that a repeated record cannot make up for a missing one.
        return ((mixed ^ (mixed >>> 32)) << COUNT_BITS) | 1;
    }
}
