package io.penstock.benchmarks.side;

/** A library under measurement, which joins its group at each start and has left it after each stop. */
interface Subject {

    void start();

    void stop();

    static Subject of(Job job, ChecksumTotal tally) {
        return switch (job.side().library()) {
            case PENSTOCK, SPRING_KAFKA -> new BootSubject(job, tally, 1);
            case PARALLEL_CONSUMER -> new ParallelConsumerSubject(job, tally);
            case PENSTOCK_CONSUMER, KAFKA_CONSUMER -> new PollSubject(job, tally);
            case BARE_PRODUCER -> new BareProducerSubject(job, tally);
        };
    }
}
