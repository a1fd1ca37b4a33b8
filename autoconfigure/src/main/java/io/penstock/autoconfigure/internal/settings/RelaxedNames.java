package io.penstock.autoconfigure.internal.settings;

import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Compares names as Boot's relaxed binding does, and finds the one that was probably meant. */
public final class RelaxedNames {

    private static final Pattern SEPARATORS = Pattern.compile("[^a-z0-9]");

    private RelaxedNames() {}

    /** What is left of a name without case and separators. */
    public static String uniform(String name) {
        return SEPARATORS.matcher(name.toLowerCase(Locale.ROOT)).replaceAll("");
    }

    /** The names in a list. Commas separate them, and so do the line breaks or spaces that a YAML block leaves. */
    static List<String> listed(String text) {
        return Arrays.stream(text.split("[,\\s]+", -1))
                .filter(name -> !name.isEmpty())
                .toList();
    }

    /** The candidate that differs from the name only in case and separators. */
    public static Optional<String> sameAs(String name, Collection<String> candidates) {
        String wanted = uniform(name);
        return candidates.stream()
                .filter(candidate -> uniform(candidate).equals(wanted))
                .findFirst();
    }

    public static Optional<String> nearest(String name, Collection<String> candidates) {
        return candidates.stream().sorted().min(Comparator.comparingInt(candidate -> distance(name, candidate)));
    }

    /** The nearest candidate, if it is only a slip of the fingers away. */
    public static Optional<String> nearMiss(String name, Collection<String> candidates) {
        return nearest(name, candidates).filter(candidate -> distance(name, candidate) <= 2);
    }

    /** Levenshtein's edit distance between the uniform forms. */
    private static int distance(String first, String second) {
        String from = uniform(first);
        String to = uniform(second);
        int[] row = IntStream.rangeClosed(0, to.length()).toArray();
        for (int i = 0; i < from.length(); i++) {
            int diagonal = row[0]++;
            for (int j = 0; j < to.length(); j++) {
                int replaced = diagonal + (from.charAt(i) == to.charAt(j) ? 0 : 1);
                diagonal = row[j + 1];
                row[j + 1] = Math.min(replaced, Math.min(row[j], diagonal) + 1);
            }
        }
        return row[to.length()];
    }
}
