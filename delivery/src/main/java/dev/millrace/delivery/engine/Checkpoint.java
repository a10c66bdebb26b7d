package dev.millrace.delivery.engine;

import org.jspecify.annotations.Nullable;

/**
 * All that a delivery remembers. This is a stored format.
 *
 * @param batches how many have been begun, the intent included
 * @param frontier what lies before it is delivered, or is in the intent
 */
record Checkpoint(long batches, Frontier frontier, @Nullable Intent intent) {}
