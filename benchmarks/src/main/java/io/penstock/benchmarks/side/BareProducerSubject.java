package io.penstock.benchmarks.side;

import io.penstock.benchmarks.data.Checksum;
import io.penstock.benchmarks.data.RecordSource;
import io.penstock.benchmarks.data.Topics;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * Writes the results of a pass in transactions, and reads nothing. It takes the pass's place from the group's offsets
 * and moves them to the end afterwards, so that it is timed and verified as any other side is.
 */
final class BareProducerSubject implements Subject {

    private static final long COMMIT_INTERVAL_NANOS = 100_000_000;
    private static final int RECORDS_PER_CLOCK_READING = 100;
    private static final int PREPARED_RECORDS = 120_000;

    private final Job job;
    private final ChecksumTotal tally;
    private final Topics topics;
    /** The first records of the input, sent again and again under new numbers, so that making them is not timed. */
    private final List<ProducerRecord<byte[], byte[]>> prepared;

    BareProducerSubject(Job job, ChecksumTotal tally) {
        this.job = job;
        this.tally = tally;
        this.topics = new Topics(job.servers());
        RecordSource source = new RecordSource(job.data(), job.topic());
        this.prepared = IntStream.range(0, PREPARED_RECORDS)
                .mapToObj(source::record)
                .map(input -> new ProducerRecord<>(job.resultsTopic(), input.key(), input.value()))
                .toList();
    }

    /** Returns when the whole pass is committed. */
    @Override
    public void start() {
        Map<String, Object> settings = new HashMap<>(job.side().producer());
        settings.put("transactional.id", job.group());
        int end = job.data().records();
        try (var producer = topics.producer(settings)) {
            producer.initTransactions();
            int number = topics.committed(job.group());
            while (number < end) {
                producer.beginTransaction();
                long due = System.nanoTime() + COMMIT_INTERVAL_NANOS;
                do {
                    var record = prepared.get(number % PREPARED_RECORDS);
                    // The producer has copied the value by the time that send returns.
                    Checksum.stamp(record.value(), number++);
                    tally.add(Checksum.of(record.value()));
                    producer.send(record);
                } while (number < end && (number % RECORDS_PER_CLOCK_READING != 0 || System.nanoTime() - due < 0));
                producer.commitTransaction();
            }
        }
        topics.placeBeforeTail(job.group(), job.data(), 0);
    }

    @Override
    public void stop() {}
}
