package dev.millrace.outbound.auth;

import dev.millrace.base.ExplainedException;
import dev.millrace.outbound.http.HttpCall;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.core.exception.SdkClientException;

/** Signs HTTP calls with SigV4, for AWS's services and for services that are compatible with them. */
public record Signer(AwsCredentialsProvider credentials) {

    /** Signs with a dummy key. An emulator checks no signature, but may read the service and the region from it. */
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
