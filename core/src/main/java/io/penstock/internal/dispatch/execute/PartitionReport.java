package io.penstock.internal.dispatch.execute;

import io.penstock.internal.dispatch.ListenerStatus;
import java.time.Duration;
import java.util.List;

/**
 * Work on a partition as an operator sees it.
 *
 * @param unfinished the records that have been read and are not finished
 * @param problems what keeps it from going on, apart from listener calls
 * @param untilNextAttempt of its oldest record; zero unless that record waits for a retry
 */
public record PartitionReport(
        ListenerStatus.Partition partition, long unfinished, List<String> problems, Duration untilNextAttempt) {}
