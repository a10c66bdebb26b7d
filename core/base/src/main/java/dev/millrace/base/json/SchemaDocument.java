package dev.millrace.base.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.net.URLDecoder;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** A parsed JSON Schema. An invalid one gives an IllegalArgumentException, with a message for the schema's author. */
public final class SchemaDocument {
    /** Keeps numbers exact, and limits nesting so that recursive walks cannot overflow the stack. */
    public static final ObjectMapper MAPPER = JsonMapper.builder(JsonFactory.builder()
                    .streamReadConstraints(
                            StreamReadConstraints.builder().maxNestingDepth(128).build())
                    .build())
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .build();

    private final JsonNode root;

    public SchemaDocument(String text) {
        try {
            root = MAPPER.reader()
                    .with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
                    .readTree(text.replaceFirst("^\ufeff", ""));
        } catch (JacksonException e) {
            throw new IllegalArgumentException("It is not valid JSON: " + e.getOriginalMessage(), e);
        }
    }

    public JsonNode root() {
        return root;
    }

    /** Returns the same text for documents that differ only in white space and the order of their keys. */
    public String canonical() {
        try {
            return MAPPER.copy()
                    .configure(JsonNodeFeature.WRITE_PROPERTIES_SORTED, true)
                    .writeValueAsString(root);
        } catch (JacksonException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Returns the part that a {@code $ref} names, unless it lies outside this document. Nothing is ever fetched. */
    public Optional<JsonNode> resolve(String reference) {
        if (!reference.equals("#") && !reference.startsWith("#/")) {
            return Optional.empty();
        }
        String pointer = URLDecoder.decode(reference.substring(1).replace("+", "%2B"), UTF_8);
        return Optional.of(root.at(pointer)).filter(part -> !part.isMissingNode());
    }

    /** Returns the names in a schema's {@code type}, or in its {@code required}. */
    public static Set<String> names(JsonNode oneOrMany) {
        Set<String> names = new LinkedHashSet<>();
        (oneOrMany.isTextual() ? List.of(oneOrMany) : oneOrMany).forEach(name -> names.add(name.asText()));
        return names;
    }
}
