package dev.millrace.delivery.checkpoint;

import java.util.List;

/**
 * How far behind a delivery is.
 *
 * @param oldestMillis when the oldest undelivered record arrived, or {@link Long#MAX_VALUE} if there is none
 * @param buffers the names of the spool's buffers
 */
public record DeliveryLag(long oldestMillis, long expiredRecords, List<String> buffers) {}
