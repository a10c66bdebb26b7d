package dev.millrace.iceberg.tables;

import dev.millrace.objects.ObjectId;
import java.util.HexFormat;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One try at one batch. Every file that it writes starts with its name, so it never overwrites another attempt's.
 *
 * <p>An attempt can commit only while the table has the {@link CommitMarker} that it started from. So of all attempts that start
 * from one mark, at most one commits. This is part of a stored format.
 *
 * @param after identifies the mark that it started from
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
     * Whether the file is of an attempt at a chosen batch that can never commit, once this one has. After a restore, the
     * table may also hold an earlier commit of that batch. That one started from another mark, so its files are safe.
     */
    boolean supersedes(ObjectId file, Predicate<UUID> chosen) {
        Matcher name = NAME.matcher(file.fileName());
        return name.lookingAt()
                && name.group(2).equals(after)
                && !wrote(file)
                && chosen.test(UUID.fromString(name.group(1)));
    }
}
