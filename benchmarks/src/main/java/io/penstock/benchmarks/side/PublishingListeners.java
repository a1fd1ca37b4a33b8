package io.penstock.benchmarks.side;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.penstock.annotation.ConsumerListener;
import io.penstock.benchmarks.data.Checksum;
import io.penstock.benchmarks.data.Order;
import io.penstock.benchmarks.plan.Work;
import java.util.function.UnaryOperator;

/** The listeners that return a result. Penstock calls them itself, and the peers call them from their own loops. */
public final class PublishingListeners {

    static final String RESULTS = "${benchmark.results}";
    static final int LARGE_RESULT_BYTES = 100_000;

    private PublishingListeners() {}

    static Object create(Work work, ChecksumTotal tally) {
        return work == Work.COPY_JSON ? new OfJson(tally) : ofText(work, tally);
    }

    static OfText ofText(Work work, ChecksumTotal tally) {
        UnaryOperator<String> result = switch (work) {
            case COPY -> value -> value;
            case COPY_AFTER_5_MS -> value -> after(5, value);
            case COPY_WITH_SLOW_CALLS -> value -> after(slow(Checksum.number(value)) ? 1_000 : 5, value);
            case ENLARGE -> PublishingListeners::enlarge;
            default -> throw new IllegalArgumentException(work + " publishes no text");
        };
        return new OfText(tally, result);
    }

    /** One in each thousand, odd and even in turn, so that slow calls fall on every partition. */
    static boolean slow(int number) {
        return number % 1_000 == 998 + number / 1_000 % 2;
    }

    private static String after(int millis, String value) {
        Listeners.sleep(millis);
        return value;
    }

    private static String enlarge(String value) {
        byte[] large = new byte[LARGE_RESULT_BYTES];
        Checksum.stamp(large, Checksum.number(value));
        return new String(large, ISO_8859_1);
    }

    public record OfText(ChecksumTotal tally, UnaryOperator<String> result) {
        @ConsumerListener(topics = Listeners.TOPIC, sendTo = RESULTS)
        public String on(String value) {
            tally.add(Checksum.of(value));
            return result.apply(value);
        }
    }

    public record OfJson(ChecksumTotal tally) {
        @ConsumerListener(topics = Listeners.TOPIC, sendTo = RESULTS)
        public Order on(Order order) {
            tally.add(Checksum.of(order));
            return order;
        }
    }
}
