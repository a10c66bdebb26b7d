package dev.millrace.iceberg.tables;

import java.util.UUID;

/**
 * Identifies a batch to a table, and holds the two checks that fence a writer which has lost its delivery.
 *
 * @param id is the same at each attempt, and no other batch has it
 * @param knownByNumber whether the batch began when commits were marked by number, and so may be committed under that
 * @param replay whether an earlier attempt at the batch may have begun
 * @param logLabel how the log names the batch's delivery
 * @param checkNotCancelled throws if the work should stop
 * @param requireCurrent throws unless the delivery, on any node, is still at this batch
 */
public record TableBatchId(
        UUID id,
        long number,
        boolean knownByNumber,
        boolean replay,
        String logLabel,
        Runnable checkNotCancelled,
        Runnable requireCurrent) {}
