package dev.millrace.objects.s3;

import dev.millrace.base.AwsHosts;
import dev.millrace.base.Scope;
import dev.millrace.objects.WriteOptions;
import java.net.URI;

/** An S3 service. */
public record S3Settings(URI endpoint, String region) {
    /** Leaves out the options that mean nothing to this service, since some refuse a header that they do not implement. */
    WriteOptions applicable(WriteOptions options) {
        boolean onAws = AwsHosts.include(endpoint);
        return new WriteOptions(
                // A channel must name an owner, though other services have no account ids. No real account has this
                // one.
                !onAws && Scope.DEFAULT_ACCOUNT.equals(options.expectedOwner()) ? null : options.expectedOwner(),
                "STANDARD".equals(options.storageClass()) ? null : options.storageClass(),
                options.kmsKeyId(),
                options.contentEncoding(),
                // It hands an object to a bucket's owner in another AWS account, whose policy may demand it.
                onAws ? options.acl() : null);
    }
}
