package dev.millrace.server.cli;

import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import dev.millrace.base.json.Jackson;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds the position of a JSON syntax error. The parser's own message is not used, because it would quote the text. */
final class JsonSyntax {
    private JsonSyntax() {}

    /** Returns words such as "is not valid JSON at line 2, column 7". */
    static Optional<String> problemIn(String text, JsonParser.Feature... extensions) {
        try (JsonParser parser = Jackson.FACTORY.createParser(text)) {
            for (JsonParser.Feature extension : extensions) {
                parser.enable(extension);
            }
            parser.nextToken();
            parser.skipChildren();
            return parser.nextToken() == null
                    ? Optional.empty()
                    : Optional.of(problemAt(parser.currentTokenLocation()));
        } catch (JsonProcessingException e) {
            return Optional.of(problemAt(e.getLocation()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static String problemAt(@Nullable JsonLocation place) {
        return "is not valid JSON"
                + (place == null ? "" : " at line " + place.getLineNr() + ", column " + place.getColumnNr());
    }
}
