package dev.millrace.iceberg.rest;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.IOException;
import org.apache.iceberg.rest.RESTRequest;
import org.apache.iceberg.rest.RESTResponse;
import org.apache.iceberg.rest.RESTSerializers;

/** The requests and the answers of the REST catalog, as JSON. */
final class CatalogJson {
    private static final ObjectMapper JSON = newMapper();

    private CatalogJson() {}

    /** Throws an IllegalArgumentException with a message for the caller. */
    static <T extends RESTRequest> T read(byte[] body, Class<T> type) {
        try {
            T request = JSON.readValue(body, type);
            request.validate();
            return request;
        } catch (IOException | RuntimeException e) {
            throw new IllegalArgumentException(
                    "Cannot read the request: "
                            + (e instanceof JacksonException known ? known.getOriginalMessage() : e.getMessage()),
                    e);
        }
    }

    static byte[] write(RESTResponse response) throws JsonProcessingException {
        return JSON.writeValueAsBytes(response);
    }

    /** Iceberg keeps its own mapper private. */
    private static ObjectMapper newMapper() {
        ObjectMapper mapper = JsonMapper.builder(JsonFactory.builder()
                        .streamReadConstraints(StreamReadConstraints.builder()
                                .maxNestingDepth(128)
                                .maxTokenCount(1_000_000)
                                .build())
                        .build())
                .visibility(PropertyAccessor.FIELD, JsonAutoDetect.Visibility.ANY)
                .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
                .propertyNamingStrategy(PropertyNamingStrategies.KEBAB_CASE)
                .build();
        RESTSerializers.registerAll(mapper);
        return mapper;
    }
}
