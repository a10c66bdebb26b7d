package dev.millrace.outbound.endpoints;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class EndpointsTest {
    private final Endpoints endpoints = new Endpoints(
            new RemoteSettings(
                    Map.of(
                            "https://a.test/",
                            new Endpoint("http://127.0.0.1:1/", null, false, Map.of()),
                            "https://a.test/deep",
                            new Endpoint("http://127.0.0.1:2/base", null, false, Map.of())),
                    List.of("exact.test", "*.under.test", "*.amazonaws.com"),
                    Map.of(),
                    null),
            account -> true);

    @ParameterizedTest
    @CsvSource({
        "https://a.test?key=1, http://127.0.0.1:1?key=1",
        "https://a.test/deeper, http://127.0.0.1:1/deeper",
        "https://a.test/deep/x, http://127.0.0.1:2/base/x",
        "https://EXACT.test:8443/x, https://EXACT.test:8443/x",
        "https://x.under.test, https://x.under.test"
    })
    void theLongestEntryLeadsAndAnAllowedHostStands(String url, String address) {
        assertThat(endpoints.ofUrl(url).address()).isEqualTo(address);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "https://a.test.other.test",
                "https://a.test:444",
                "https://a.test@other.test",
                "https://notunder.test",
                "https://a.test/deep/%2E./x",
                "https://exact.test\\@other.test",
                "https:///x"
            })
    void anyOtherIsRefused(String url) {
        assertThatIllegalArgumentException().isThrownBy(() -> endpoints.ofUrl(url));
    }

    @Test
    void onlyAwsSearchServicesGetASignatureUnasked() {
        assertThat(Stream.of(
                                "https://d.us-east-1.es.amazonaws.com",
                                "https://bucket.s3.amazonaws.com",
                                "https://exact.test")
                        .map(url -> endpoints.ofUrl(url).signs()))
                .containsExactly(true, false, false);
    }
}
