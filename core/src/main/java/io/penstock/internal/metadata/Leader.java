package io.penstock.internal.metadata;

import java.util.List;

/**
 * Who leads a partition.
 *
 * @param id the broker, or -1 while there is none
 * @param epoch the newest leader epoch heard of, or -1 if unknown
 */
public record Leader(int id, int epoch, List<Integer> replicas, List<Integer> inSync, List<Integer> offline) {}
