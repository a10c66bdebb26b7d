/**
 * AWS's limits: the throughput of each shard, the call rates of the control plane, and the quotas of an account.
 */
package dev.millrace.streams.limits;
