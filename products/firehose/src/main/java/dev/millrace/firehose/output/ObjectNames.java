package dev.millrace.firehose.output;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.base.Digests;
import dev.millrace.firehose.model.BucketSettings;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.objects.Buckets;
import dev.millrace.objects.ObjectId;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The keys of one stream's objects in one bucket. The same time and seed always give the same key. */
public final class ObjectNames {
    private static final DateTimeFormatter HOUR_PATH = DateTimeFormatter.ofPattern("uuuu/MM/dd/HH/", Locale.ROOT);
    private static final DateTimeFormatter SUFFIX = DateTimeFormatter.ofPattern("uuuu-MM-dd-HH-mm-ss", Locale.ROOT);
    private static final int MAX_KEY_BYTES = 1024;

    // A Wednesday in September, which spells longest.
    private static final Instant SAMPLE_TIME = Instant.parse("2025-09-24T10:59:59.999Z");

    private final String bucket;
    private final String stem;
    private final Prefix prefix;
    private final @Nullable Prefix errorPrefix;
    private final ZoneId zone;

    /** Throws AWS's error if the settings break its rules. */
    ObjectNames(BucketSettings settings, String stream, long version) {
        String errors = settings.errorOutputPrefix();
        String zoneName = settings.customTimeZone();
        FirehoseErrors.require(
                zoneName.isEmpty() || ZoneId.getAvailableZoneIds().contains(zoneName),
                "CustomTimeZone must be UTC or a name such as Asia/Tokyo, not " + zoneName);
        this.bucket = settings.bucketName();
        this.stem = stream + "-" + version + "-";
        this.prefix = Prefix.parse(settings.prefix(), "Prefix");
        this.errorPrefix = errors.isEmpty() ? null : Prefix.parse(errors, "ErrorOutputPrefix");
        this.zone = zoneName.isEmpty() ? ZoneOffset.UTC : ZoneId.of(zoneName);
        FirehoseErrors.require(
                !prefix.hasErrorType(), "Prefix must not contain any occurrence of !{firehose:error-output-type}");
        FirehoseErrors.require(
                errorPrefix != null || !prefix.hasExpressions(),
                "ErrorOutputPrefix cannot be null or empty when Prefix contains expressions");
        if (errorPrefix != null) {
            FirehoseErrors.require(
                    !errorPrefix.hasPartitionKeys(),
                    "Dynamic Partitioning Namespaces can't be part of an error prefix expression");
            FirehoseErrors.require(
                    errorPrefix.hasErrorType() || !errorPrefix.hasExpressions(),
                    "ErrorOutputPrefix must contain at least one occurrence of !{firehose:error-output-type}");
        }
    }

    public Prefix prefix() {
        return prefix;
    }

    public ObjectId ofData(Instant time, String seed, String extension) {
        return ofDataIn("", time, seed, extension);
    }

    /** {@code folder} comes between the prefix and the hour. */
    public ObjectId ofDataIn(String folder, Instant time, String seed, String extension) {
        String start = prefix.evaluate(time.atZone(zone), "", seed) + folder;
        return named(
                prefix.hasExpressions() ? start : start + HOUR_PATH.format(time.atZone(zone)), time, seed, extension);
    }

    /** {@code partition} is what {@link Prefix#bind} gave. */
    public ObjectId ofPartition(String partition, Instant time, String seed, String extension) {
        return named(Prefix.ofBound(partition).evaluate(time.atZone(zone), "", seed), time, seed, extension);
    }

    public ObjectId ofErrors(String type, Instant time, String seed, String extension) {
        Prefix chosen = requireNonNullElse(errorPrefix, prefix);
        String start = chosen.evaluate(time.atZone(zone), type, seed);
        return named(
                chosen.hasExpressions() ? start : start + type + "/" + HOUR_PATH.format(time.atZone(zone)),
                time,
                seed + "/" + type,
                extension);
    }

    /** Returns why the objects of a partition could not be written at any time, if that is so. */
    public Optional<String> validatePartition(String partition, String extension, Buckets buckets) {
        return validate(Prefix.ofBound(partition), ofPartition(partition, SAMPLE_TIME, "", extension), buckets);
    }

    /** Throws AWS's error unless the bucket can hold keys like these, and returns one. */
    ObjectId check(String extension, Buckets buckets) {
        String sample = prefix.bind((namespace, key) -> "x");
        ObjectId data = prefix.hasPartitionKeys()
                ? ofPartition(sample, SAMPLE_TIME, "", extension)
                : ofData(SAMPLE_TIME, "", extension);
        validate(Prefix.ofBound(sample), data, buckets).ifPresent(problem -> {
            throw FirehoseErrors.invalid("BucketARN and Prefix give keys such as " + data + ". " + problem);
        });
        ObjectId errors = ofErrors(ErrorLines.LONGEST_TYPE, SAMPLE_TIME, "", extension);
        validate(requireNonNullElse(errorPrefix, prefix), errors, buckets).ifPresent(problem -> {
            throw FirehoseErrors.invalid("ErrorOutputPrefix gives keys such as " + errors + ". " + problem);
        });
        return data;
    }

    private Optional<String> validate(Prefix start, ObjectId sample, Buckets buckets) {
        if (start.evaluate(SAMPLE_TIME.atZone(zone), ErrorLines.LONGEST_TYPE, "")
                        .length()
                > Prefix.MAX_CHARS) {
            return Optional.of("A prefix has at most " + Prefix.MAX_CHARS + " characters once it is evaluated");
        }
        // The version may yet gain digits.
        return sample.key().getBytes(UTF_8).length > MAX_KEY_BYTES - 8
                ? Optional.of("A key has at most " + MAX_KEY_BYTES + " bytes")
                : buckets.validate(sample);
    }

    private ObjectId named(String start, Instant time, String seed, String extension) {
        return new ObjectId(
                bucket, start + stem + SUFFIX.format(time.atZone(zone)) + "-" + Digests.uuidOf(seed) + extension);
    }
}
