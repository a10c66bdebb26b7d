package dev.millrace.delivery.remote;

import dev.millrace.base.ExplainedException;
import dev.millrace.base.outbound.HttpCall;
import dev.millrace.lake.OwnCredentials;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.Map;
import software.amazon.awssdk.auth.credentials.AwsCredentials;
import software.amazon.awssdk.core.exception.SdkClientException;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.http.SdkHttpRequest;
import software.amazon.awssdk.http.auth.aws.signer.AwsV4HttpSigner;

/** Signs calls to AWS's services, and to those that copy them, with the server's own credentials. */
public final class Signer {
    private final OwnCredentials credentials;

    public Signer(OwnCredentials credentials) {
        this.credentials = credentials;
    }

    public OwnCredentials credentials() {
        return credentials;
    }

    public HttpCall sign(HttpCall call, String service, String region) throws IOException {
        SdkHttpRequest.Builder request = SdkHttpRequest.builder()
                .method(SdkHttpMethod.fromValue(call.method()))
                .uri(call.url());
        call.headers().forEach(request::putHeader);
        try {
            AwsCredentials identity = credentials.resolveCredentials();
            SdkHttpRequest signed = AwsV4HttpSigner.create()
                    .sign(signing -> signing.identity(identity)
                            .request(request.build())
                            .payload(() -> open(call.body()))
                            .putProperty(AwsV4HttpSigner.SERVICE_SIGNING_NAME, service)
                            .putProperty(AwsV4HttpSigner.REGION_NAME, region))
                    .request();
            Map<String, String> headers = new LinkedHashMap<>();
            signed.forEachHeader((name, values) -> headers.put(name, String.join(",", values)));
            return call.withHeaders(headers);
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
