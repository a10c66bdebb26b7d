/**
 * What a delivery stores about its progress, and the rules for changing it. A {@link dev.millrace.delivery.checkpoint.Checkpoint} holds
 * an offset for each shard, the intent of the batch under way, and the state of the spool.
 */
package dev.millrace.delivery.checkpoint;
