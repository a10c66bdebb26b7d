package dev.millrace.outbound.auth;

import dev.millrace.base.ExplainedException;
import dev.millrace.outbound.http.HttpCall;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.core.exception.SdkClientException;

/** Signs calls to AWS's services, and to those that copy them. */
public final class Signer {
    private final AwsCredentialsProvider credentials;

    public Signer(AwsCredentialsProvider credentials) {
        this.credentials = credentials;
    }

    /** An emulator checks no signature, but may read the service and the region from it. This one shows it no real key. */
    public static Signer forEmulators() {
        return new Signer(() -> AwsBasicCredentials.create("anonymous", "anonymous"));
    }

    public HttpCall sign(HttpCall call, String service, String region) throws IOException {
        try {
            return call.withHeaders(new SigV4(credentials.resolveCredentials(), service, region)
                    .sign(call.method(), call.url(), call.headers(), () -> open(call.body())));
        } catch (SdkClientException e) {
            throw new ExplainedException("Cannot sign a call to " + service + ". " + e.getMessage());
        }
    }

    private static InputStream open(HttpCall.Body body) {
        try {
            return body.open();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
