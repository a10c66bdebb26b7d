package dev.millrace.outbound.auth;

import java.net.URI;
import java.util.LinkedHashMap;
import java.util.Map;
import software.amazon.awssdk.auth.credentials.AwsCredentials;
import software.amazon.awssdk.http.ContentStreamProvider;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.http.SdkHttpRequest;
import software.amazon.awssdk.http.auth.aws.signer.AwsV4HttpSigner;

/** Signature Version 4, for requests that are not sent through an SDK client. */
public record SigV4(AwsCredentials credentials, String service, String region) {
    /** Returns the request's headers together with those of its signature. */
    public Map<String, String> sign(String method, URI url, Map<String, String> headers, ContentStreamProvider body) {
        SdkHttpRequest.Builder request =
                SdkHttpRequest.builder().method(SdkHttpMethod.fromValue(method)).uri(url);
        headers.forEach(request::putHeader);
        Map<String, String> signed = new LinkedHashMap<>();
        AwsV4HttpSigner.create()
                .sign(signing -> signing.identity(credentials)
                        .request(request.build())
                        .payload(body)
                        .putProperty(AwsV4HttpSigner.SERVICE_SIGNING_NAME, service)
                        .putProperty(AwsV4HttpSigner.REGION_NAME, region))
                .request()
                .forEachHeader((name, values) -> signed.put(name, String.join(",", values)));
        return signed;
    }
}
