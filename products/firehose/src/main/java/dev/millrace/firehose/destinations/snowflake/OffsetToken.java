package dev.millrace.firehose.destinations.snowflake;

import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What Snowflake commits together with the rows of a request: {@code NUMBER/PART/REQUEST/BATCH/ERRORS}. This is a stored
 * format. Its first version ends after {@code REQUEST}.
 *
 * @param rank {@code NUMBER/PART/REQUEST}, which orders the requests of a batch
 * @param batch the id of the batch, or null in the first version
 * @param errorsBefore how many rows the channel had rejected before this request. With it, a replay can tell how many of
 *     this request's rows were rejected.
 */
record OffsetToken(String rank, @Nullable UUID batch, long errorsBefore) {
    private static final Pattern FORM = Pattern.compile(
            "(\\d{19}/[^/]+/\\d{9})(?:/(\\p{XDigit}{8}(?:-\\p{XDigit}{4}){3}-\\p{XDigit}{12})/(\\d{1,18}))?");

    /** Text in another format, such as a new channel's empty token, gives a token that covers nothing. */
    static OffsetToken parse(String text) {
        Matcher parts = FORM.matcher(text);
        if (!parts.matches()) {
            return new OffsetToken("", null, 0);
        }
        return parts.group(2) == null
                ? new OffsetToken(text, null, 0)
                : new OffsetToken(parts.group(1), UUID.fromString(parts.group(2)), Long.parseLong(parts.group(3)));
    }

    /** Whether this token, once committed, proves that a request of a batch is committed too. */
    boolean covers(String requestRank, UUID batchId) {
        return batchId.equals(batch) && coversByNumber(requestRank);
    }

    /** As {@link #covers}, for a batch that was begun under the first version. */
    boolean coversByNumber(String requestRank) {
        return rank.compareTo(requestRank) >= 0;
    }

    /** Whether this token is of another batch with the same or a higher number, which only a restore explains. */
    boolean isAheadOf(long batchNumber, UUID batchId) {
        return !batchId.equals(batch) && rank.compareTo("%019d".formatted(batchNumber)) > 0;
    }

    String text() {
        return batch == null ? rank : rank + "/" + batch + "/" + errorsBefore;
    }
}
