package dev.millrace.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.millrace.access.policy.Policy;
import java.io.IOException;
import java.io.UncheckedIOException;

/** Writes policies briefly: as their statements, with bare names and single quotes. */
final class Policies {
    private static final ObjectMapper LENIENT = JsonMapper.builder()
            .enable(JsonReadFeature.ALLOW_SINGLE_QUOTES, JsonReadFeature.ALLOW_UNQUOTED_FIELD_NAMES)
            .build();

    private Policies() {}

    static String document(String... statements) {
        return strict("{Version: '2012-10-17', Statement: [" + String.join(",", statements) + "]}");
    }

    static String strict(String json) {
        try {
            return LENIENT.readTree(json).toString();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static Policy ofIdentity(String... statements) {
        return Policy.ofIdentity(document(statements).getBytes(UTF_8));
    }
}
