package dev.millrace.iceberg.tables;

import dev.millrace.objects.ObjectId;
import java.util.HexFormat;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Identifies one attempt at one batch. It is the prefix of every file that the attempt writes, so attempts never overwrite
 * each other. This is part of a stored format.
 *
 * <p>An attempt can commit only while the table still has the {@link CommitMarker} that it started from. So of all attempts
 * that start from one marker, at most one commits.
 *
 * @param after identifies the marker that the attempt started from
 */
record AttemptId(UUID batch, String after, String id) {
    private static final Pattern NAME =
            Pattern.compile("(\\p{XDigit}{8}(?:-\\p{XDigit}{4}){3}-\\p{XDigit}{12})-(\\p{XDigit}+)-");

    static AttemptId next(UUID batch, String after) {
        return new AttemptId(
                batch,
                after,
                HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong()));
    }

    String fileName(String rest) {
        return batch + "-" + after + "-" + id + "-" + rest;
    }

    boolean wrote(ObjectId file) {
        return file.fileName().startsWith(fileName(""));
    }

    /**
     * Whether the file belongs to an attempt at one of the batches that lost to this attempt. After a restore, the table may
     * also hold an earlier commit of such a batch. That commit started from another marker, so its files do not match.
     */
    boolean supersedes(ObjectId file, Predicate<UUID> batches) {
        Matcher name = NAME.matcher(file.fileName());
        return name.lookingAt()
                && name.group(2).equals(after)
                && !wrote(file)
                && batches.test(UUID.fromString(name.group(1)));
    }
}
