package dev.millrace.firehose.output;

import dev.millrace.access.buckets.BucketAccess;
import dev.millrace.delivery.engine.Batch;
import dev.millrace.firehose.model.BucketSettings;
import dev.millrace.firehose.model.FirehoseArn;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.objects.Buckets;
import dev.millrace.objects.ObjectId;
import dev.millrace.objects.ObjectWriter;
import dev.millrace.objects.WriteOptions;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A bucket that a Firehose stream writes to: the names, the compression and the headers of its objects. */
public final class Bucket {
    /** What AWS fills in for each S3 configuration. */
    public static final String DEFAULTS = """
            {"BufferingHints": {"SizeInMBs": 5, "IntervalInSeconds": 300}, "CompressionFormat": "UNCOMPRESSED",
             "EncryptionConfiguration": {"NoEncryptionConfig": "NoEncryption"}, "CloudWatchLoggingOptions": {"Enabled": false}}""";

    private final Buckets buckets;
    private final ObjectNames names;
    private final Compression compression;
    private final @Nullable String kmsKey;

    /** Writes an object's bytes. */
    public interface Content {
        void writeTo(OutputStream out) throws IOException;
    }

    /** It is used as the role of its settings. Throws AWS's error if they break its rules. */
    public Bucket(BucketAccess buckets, BucketSettings settings, FirehoseArn stream, long version) {
        BucketSettings.Encryption encryption = settings.encryptionConfiguration();
        FirehoseErrors.require(
                encryption.kmsEncryptionConfig().isPresent()
                        != encryption.noEncryptionConfig().isPresent(),
                "EncryptionConfiguration must have exactly one of NoEncryptionConfig and KMSEncryptionConfig");
        this.buckets = buckets.asRole(settings.roleArn(), stream.scope());
        this.names = new ObjectNames(settings, stream.name(), version);
        this.compression = Compression.of(settings);
        this.kmsKey = encryption
                .kmsEncryptionConfig()
                .map(BucketSettings.Kms::awsKmsKeyArn)
                .orElse(null);
    }

    public ObjectNames names() {
        return names;
    }

    public @Nullable String kmsKey() {
        return kmsKey;
    }

    public Compression compression() {
        return compression;
    }

    /** Throws AWS's error unless the bucket can hold its keys. It need not exist yet. */
    public void verify(String extension) {
        buckets.expect(names.check(extension, buckets));
    }

    public Optional<String> objectionToPartition(String partition, String extension) {
        return names.objectionToPartition(partition, extension, buckets);
    }

    /** Whether an earlier attempt wrote an object. If not, what it left of it is cleared away. */
    public boolean holds(ObjectId object) throws IOException {
        if (buckets.confirm(object)) {
            return true;
        }
        buckets.discardUnfinished(object, object::equals);
        return false;
    }

    public void write(ObjectId object, Batch batch, Content content) throws IOException {
        writeAsIs(object, compression.contentEncoding(), batch, plain -> {
            try (OutputStream out = compression.wrap(plain, object.key())) {
                content.writeTo(out);
            }
        });
    }

    /** Writes bytes that are not to be compressed. */
    public void writeAsIs(ObjectId object, @Nullable String contentEncoding, Batch batch, Content content)
            throws IOException {
        try (ObjectWriter writer = buckets.write(
                object, new WriteOptions(null, null, kmsKey, contentEncoding, "bucket-owner-full-control"))) {
            content.writeTo(writer.keptOpen());
            batch.checkWanted();
            writer.commit();
            batch.ledger().wrote(object, writer.keptBytes());
        }
    }

    public void delete(ObjectId object, Batch batch) throws IOException {
        buckets.delete(object);
        batch.ledger().deleted(object);
    }

    /** Reads back what {@link #write} wrote, still compressed. */
    public InputStream read(ObjectId object) throws IOException {
        return buckets.read(object, 0);
    }

    /** Names the object for a part's errors of one type. */
    public ObjectId errorsOf(String type, Instant time, String seed) {
        return names.ofErrors(type, time, seed, compression.extension());
    }
}
