package dev.millrace.delivery.spi;

import java.util.List;

/**
 * Some parts of a batch, and where they go.
 *
 * @param id is the same at each attempt, and no other task of any batch has it
 */
public record SinkTask(String id, List<Batch.Part> parts, Sink sink, ErrorOutput errors, RetryPolicy retries) {}
