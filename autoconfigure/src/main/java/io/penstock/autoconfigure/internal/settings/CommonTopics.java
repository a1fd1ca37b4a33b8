package io.penstock.autoconfigure.internal.settings;

import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.subscription.Subscription;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds a topic that two listeners would both read, whether or not it exists yet. */
final class CommonTopics {

    private static final List<Pattern> LITERALS = List.of(Pattern.compile("\\w+"), Pattern.compile("[\\w-]+"));
    private static final List<String> FILLERS = List.of("-", ".", "_", "a", "A", "0", "1");
    private static final int MAX_PIECES_IN_A_NAME = 24;
    private static final int TRIES_FOR_EACH_LENGTH = 12;

    private CommonTopics() {}

    static Optional<String> find(DispatchSettings one, DispatchSettings other) {
        if (one.subscription() instanceof Subscription.Topics topics) {
            return topics.names().stream().sorted().filter(other::reads).findFirst();
        }
        if (one.subscription() instanceof Subscription.Matching first
                && other.subscription() instanceof Subscription.Matching second) {
            Pattern pattern = first.pattern();
            return search(pattern, second.pattern(), name -> one.reads(name) && other.reads(name))
                    .or(() -> Optional.of(pattern.pattern())
                            .filter(second.pattern().pattern()::equals));
        }
        return other.subscription() instanceof Subscription.Topics ? find(other, one) : Optional.empty();
    }

    /**
     * Java's patterns cannot be intersected, so this strings their words and a few other characters together, short names
     * first, and never goes on with a beginning that either pattern has ruled out. What it finds is certain, but it may miss
     * a name. The seed is fixed, so that every start gives the same answer.
     */
    private static Optional<String> search(Pattern one, Pattern other, Predicate<String> readByBoth) {
        Set<String> pieces = pieces(one.pattern() + " " + other.pattern());
        Random random = new Random(0);
        for (int attempt = 0; attempt < MAX_PIECES_IN_A_NAME * TRIES_FOR_EACH_LENGTH; attempt++) {
            List<String> beginnings = List.of("");
            for (int length = 0; length <= attempt / TRIES_FOR_EACH_LENGTH && !beginnings.isEmpty(); length++) {
                beginnings = pieces.stream()
                        .map(beginnings.get(random.nextInt(beginnings.size()))::concat)
                        .filter(name -> mayBegin(one, name) && mayBegin(other, name))
                        .toList();
                Optional<String> found = beginnings.stream().filter(readByBoth).findFirst();
                if (found.isPresent()) {
                    return found;
                }
            }
        }
        return Optional.empty();
    }

    private static boolean mayBegin(Pattern pattern, String beginning) {
        Matcher matcher = pattern.matcher(beginning);
        return matcher.matches() || matcher.hitEnd();
    }

    private static Set<String> pieces(String patterns) {
        // An escaped letter is a character class or an anchor, and no part of the word after it.
        String text = patterns.replaceAll("\\\\[a-zA-Z]", " ");
        Set<String> pieces = new LinkedHashSet<>();
        LITERALS.forEach(literal ->
                literal.matcher(text).results().map(MatchResult::group).forEach(pieces::add));
        pieces.addAll(FILLERS);
        return pieces;
    }
}
