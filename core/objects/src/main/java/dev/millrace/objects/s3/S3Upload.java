package dev.millrace.objects.s3;

import dev.millrace.base.Digests;
import dev.millrace.base.Reason;
import dev.millrace.objects.ObjectId;
import dev.millrace.objects.ObjectWriter;
import dev.millrace.objects.WriteOptions;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.CompletedPart;
import software.amazon.awssdk.services.s3.model.ServerSideEncryption;

/** Uploads an object to an S3 service: with PutObject if it fits in one part, and otherwise as a multipart upload. */
final class S3Upload extends ObjectWriter {
    private static final Logger LOG = LoggerFactory.getLogger(S3Upload.class);
    private static final int PART_BYTES = 8 << 20;
    private static final String CONTENT_TYPE = "application/octet-stream";

    private final S3Calls s3;
    private final ObjectId object;
    private final WriteOptions options;
    private final List<CompletedPart> parts = new ArrayList<>();
    private byte[] buffer = {};
    private int buffered;
    private @Nullable String uploadId;

    S3Upload(S3Calls s3, ObjectId object, WriteOptions options) {
        this.s3 = s3;
        this.object = object;
        this.options = options;
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        for (int done = 0; done < length; ) {
            if (buffered == PART_BYTES) {
                sendPart();
            }
            int count = Math.min(length - done, PART_BYTES - buffered);
            if (buffered + count > buffer.length) {
                buffer = Arrays.copyOf(buffer, Math.min(PART_BYTES, 2 * (buffered + count)));
            }
            System.arraycopy(bytes, offset + done, buffer, buffered, count);
            buffered += count;
            done += count;
        }
    }

    @Override
    public void commit() throws IOException {
        if (uploadId == null) {
            send(client -> client.putObject(
                    request -> request.bucket(object.bucket())
                            .key(object.key())
                            .contentType(CONTENT_TYPE)
                            .contentMD5(md5())
                            .expectedBucketOwner(options.expectedOwner())
                            .storageClass(options.storageClass())
                            .contentEncoding(options.contentEncoding())
                            .acl(options.acl())
                            .serverSideEncryption(encryption())
                            .ssekmsKeyId(options.kmsKeyId()),
                    body()));
            return;
        }
        sendPart();
        send(client -> client.completeMultipartUpload(request -> request.bucket(object.bucket())
                .key(object.key())
                .uploadId(uploadId)
                .expectedBucketOwner(options.expectedOwner())
                .multipartUpload(upload -> upload.parts(parts))));
        uploadId = null;
    }

    @Override
    public void close() {
        try {
            if (uploadId != null) {
                s3.abort(object, uploadId);
                uploadId = null;
            }
        } catch (IOException e) {
            LOG.debug("The next attempt will discard it", Reason.traceOf(e));
        }
    }

    private void sendPart() throws IOException {
        if (uploadId == null) {
            uploadId = send(client -> client.createMultipartUpload(request -> request.bucket(object.bucket())
                            .key(object.key())
                            .contentType(CONTENT_TYPE)
                            .expectedBucketOwner(options.expectedOwner())
                            .storageClass(options.storageClass())
                            .contentEncoding(options.contentEncoding())
                            .acl(options.acl())
                            .serverSideEncryption(encryption())
                            .ssekmsKeyId(options.kmsKeyId())))
                    .uploadId();
        }
        int number = parts.size() + 1;
        String etag = send(client -> client.uploadPart(
                        request -> request.bucket(object.bucket())
                                .key(object.key())
                                .uploadId(uploadId)
                                .partNumber(number)
                                .contentMD5(md5())
                                .expectedBucketOwner(options.expectedOwner()),
                        body()))
                .eTag();
        parts.add(CompletedPart.builder().partNumber(number).eTag(etag).build());
        buffered = 0;
    }

    private <T> T send(Function<S3Client, T> request) throws IOException {
        return s3.call("write", object, request);
    }

    private @Nullable ServerSideEncryption encryption() {
        return options.kmsKeyId() == null ? null : ServerSideEncryption.AWS_KMS;
    }

    private String md5() {
        MessageDigest md5 = Digests.newMd5();
        md5.update(buffer, 0, buffered);
        return Base64.getEncoder().encodeToString(md5.digest());
    }

    private RequestBody body() {
        return RequestBody.fromContentProvider(
                () -> new ByteArrayInputStream(buffer, 0, buffered), buffered, CONTENT_TYPE);
    }
}
