package io.penstock.benchmarks.plan;

import java.util.HashMap;
import java.util.Map;

/**
 * One contestant of a row.
 *
 * @param client Kafka consumer keys
 * @param producer Kafka producer keys, for rows that publish
 * @param settings Spring properties for a Boot application; for Parallel Consumer, {@code workers}, {@code buffer} and
 *     {@code eager}
 */
public record Side(
        String name,
        Library library,
        Map<String, String> client,
        Map<String, String> producer,
        Map<String, String> settings) {

    private static final String BASELINE = "-baseline";

    /** The code under measurement. */
    public enum Library {
        PENSTOCK,
        PENSTOCK_CONSUMER,
        SPRING_KAFKA,
        PARALLEL_CONSUMER,
        KAFKA_CONSUMER,
        /** Only writes. It shows the limit of a row, and is no peer. */
        BARE_PRODUCER
    }

    static Side of(String name, Library library) {
        return new Side(name, library, Map.of(), Map.of(), Map.of());
    }

    public boolean penstock() {
        return library == Library.PENSTOCK || library == Library.PENSTOCK_CONSUMER;
    }

    public boolean peer() {
        return !penstock() && library != Library.BARE_PRODUCER;
    }

    /** The same side, to be run on another checkout's classes. */
    public Side asBaseline() {
        return named(name + BASELINE);
    }

    public boolean usesBaseline() {
        return name.endsWith(BASELINE);
    }

    Side named(String newName) {
        return new Side(newName, library, client, producer, settings);
    }

    public Side withClient(Map<String, String> more) {
        return new Side(name, library, merge(client, more), producer, settings);
    }

    public Side withProducer(Map<String, String> more) {
        return new Side(name, library, client, merge(producer, more), settings);
    }

    public Side withSettings(Map<String, String> more) {
        return new Side(name, library, client, producer, merge(settings, more));
    }

    Side with(String setting, Object value) {
        return withSettings(Map.of(setting, value.toString()));
    }

    private static Map<String, String> merge(Map<String, String> base, Map<String, String> more) {
        Map<String, String> all = new HashMap<>(base);
        all.putAll(more);
        return Map.copyOf(all);
    }
}
