package dev.millrace.objects.s3;

import dev.millrace.base.AwsHosts;
import dev.millrace.base.Scope;
import dev.millrace.objects.WriteOptions;
import java.net.URI;

/** The address and the region of an S3 service. */
public record S3Settings(URI endpoint, String region) {
    /**
     * Drops the options that do not apply to this service, because some services refuse headers that they do not know.
     */
    WriteOptions applicable(WriteOptions options) {
        boolean onAws = AwsHosts.include(endpoint);
        return new WriteOptions(
                // Channels must name a bucket owner, even where accounts do not exist. The default account means
                // "none".
                !onAws && Scope.DEFAULT_ACCOUNT.equals(options.expectedOwner()) ? null : options.expectedOwner(),
                "STANDARD".equals(options.storageClass()) ? null : options.storageClass(),
                options.kmsKeyId(),
                options.contentEncoding(),
                // Only AWS needs the ACL: a bucket in another account may require that its owner gets the object.
                onAws ? options.acl() : null);
    }
}
