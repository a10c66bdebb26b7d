package dev.millrace.wire.auth;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.millrace.base.Scope;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Caller;
import dev.millrace.wire.http.Request;
import dev.millrace.wire.http.Requests;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CallersTest {
    private final Callers callers = new Callers(InstantSource.fixed(Instant.EPOCH));

    @Test
    void anUnsignedCallIsTheDefaultAccountInUsEast1() {
        assertThat(identify(Requests.post("/", Map.of())).scope()).isEqualTo(new Scope("000000000000", "us-east-1"));
    }

    @Test
    void eachCallHasTheRegionOfItsOwnCredential() {
        List<String> regions = List.of("eu-west-1", "eu-west-1", "local", "us-east-1");

        assertThat(regions)
                .map(region -> signedWith("key/20250101/" + region + "/kinesis/aws4_request")
                        .scope()
                        .region())
                .isEqualTo(regions);
    }

    @Test
    void aKeyMayHoldSlashes() {
        assertThat(signedWith("a/b/20250101/eu-west-1/kinesis/aws4_request")
                        .scope()
                        .region())
                .isEqualTo("eu-west-1");
    }

    @Test
    void aPresignedUrlNamesItsRegionInTheQuery() {
        String uri = "/?X-Amz-Credential=key%2F20250101%2Fcn-north-1%2Fkinesis%2Faws4_request";

        assertThat(identify(Requests.post(uri, Map.of())).arn()).isEqualTo("arn:aws-cn:iam::000000000000:root");
    }

    @Test
    void aSignatureWithPartsMissingIsIncomplete() {
        assertThat(errorOf(() -> signedWith("key/20250101/us-east-1"))).isEqualTo("IncompleteSignatureException");
        assertThat(errorOf(() -> identify(Requests.post("/", Map.of("Authorization", "Bearer token")))))
                .isEqualTo("IncompleteSignatureException");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "..", "us:east", "two words"})
    void aRegionThatCouldBreakAnArnOrAKeyIsRefused(String region) {
        assertThat(errorOf(() -> signedWith("key/20250101/" + region + "/kinesis/aws4_request")))
                .isEqualTo("InvalidSignatureException");
    }

    @Test
    void aBadEscapeInTheQueryIsTheCallersMistake() {
        assertThat(errorOf(() -> identify(Requests.post("/?a=%zz", Map.of())))).isEqualTo("MalformedQueryString");
    }

    private Caller signedWith(String credential) {
        String authorization = "AWS4-HMAC-SHA256 Credential=" + credential + ", SignedHeaders=host, Signature=0";
        return identify(Requests.post("/", Map.of("Authorization", authorization)));
    }

    private Caller identify(Request request) {
        try {
            return callers.onTrust(request, new AuthScheme(ErrorDialect.JSON, "kinesis"));
        } catch (Refusal e) {
            throw ErrorDialect.JSON.word(e);
        }
    }

    private static String errorOf(ThrowingCallable call) {
        return catchThrowableOfType(AwsException.class, call).type();
    }
}
