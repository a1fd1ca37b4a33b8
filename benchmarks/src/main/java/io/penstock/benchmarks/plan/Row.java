package io.penstock.benchmarks.plan;

import io.penstock.benchmarks.data.Dataset;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** One comparison: the same work on the same topic, done by each side in turn. */
public record Row(
        String name,
        String title,
        Measure measure,
        Dataset data,
        Work work,
        List<Side> sides,
        BrokerAccess route,
        Set<Flag> flags) {

    /** What a row needs beyond the usual. */
    public enum Flag {
        /** Also measures the memory held while the listener is blocked in front of the whole backlog. */
        MEMORY,
        /** Passes are three times as long, so that starting many threads is a small part of one. */
        LONG_PASSES,
        NEEDS_JAVA_21
    }

    static Row of(String name, String title, Dataset data, Work work, List<Side> sides) {
        return new Row(name, title, Measure.THROUGHPUT, data, work, sides, BrokerAccess.PLAIN, Set.of());
    }

    Row measuring(Measure other) {
        return new Row(name, title, other, data, work, sides, route, flags);
    }

    Row over(BrokerAccess other) {
        return new Row(name, title, measure, data, work, sides, other, flags);
    }

    Row flagged(Flag... others) {
        return new Row(name, title, measure, data, work, sides, route, Set.of(others));
    }

    Row withClient(Map<String, String> keys) {
        List<Side> changed = sides.stream().map(side -> side.withClient(keys)).toList();
        return new Row(name, title, measure, data, work, changed, route, flags);
    }
}
