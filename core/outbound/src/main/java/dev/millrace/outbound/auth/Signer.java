package dev.millrace.outbound.auth;

import dev.millrace.base.ExplainedException;
import dev.millrace.outbound.http.HttpCall;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.Map;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.core.exception.SdkClientException;
import software.amazon.awssdk.http.ContentStreamProvider;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.http.SdkHttpRequest;
import software.amazon.awssdk.http.auth.aws.signer.AwsV4HttpSigner;

/** Signs HTTP calls with SigV4, for AWS's services and for services that are compatible with them. */
public record Signer(AwsCredentialsProvider credentials) {

    /** Signs with a dummy key. An emulator checks no signature, but may read the service and the region from it. */
    public static Signer forEmulators() {
        return new Signer(() -> AwsBasicCredentials.create("anonymous", "anonymous"));
    }

    public HttpCall sign(HttpCall call, String service, String region) throws IOException {
        try {
            SdkHttpRequest.Builder request = SdkHttpRequest.builder()
                    .method(SdkHttpMethod.fromValue(call.method()))
                    .uri(call.url());
            call.headers().forEach(request::putHeader);
            return call.withHeaders(signedHeaders(request.build(), () -> open(call.body()), service, region));
        } catch (SdkClientException e) {
            throw new ExplainedException("Cannot sign a call to " + service + ". " + e.getMessage());
        }
    }

    /** Returns the request's headers together with those of its signature. */
    public Map<String, String> signedHeaders(
            SdkHttpRequest request, ContentStreamProvider body, String service, String region) {
        Map<String, String> signed = new LinkedHashMap<>();
        AwsV4HttpSigner.create()
                .sign(signing -> signing.identity(credentials.resolveCredentials())
                        .request(request)
                        .payload(body)
                        .putProperty(AwsV4HttpSigner.SERVICE_SIGNING_NAME, service)
                        .putProperty(AwsV4HttpSigner.REGION_NAME, region))
                .request()
                .forEachHeader((name, values) -> signed.put(name, String.join(",", values)));
        return signed;
    }

    private static InputStream open(HttpCall.Body body) {
        try {
            return body.open();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
