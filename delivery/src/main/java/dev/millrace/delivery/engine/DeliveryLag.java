package dev.millrace.delivery.engine;

import java.util.List;

/**
 * Where a delivery stands.
 *
 * @param oldestMillis when the oldest record arrived that is not delivered, or {@link Long#MAX_VALUE} if there is none
 * @param buffers the names of the staged buffers
 */
public record DeliveryLag(long oldestMillis, long expiredRecords, List<String> buffers) {}
