package dev.millrace.delivery.triggers.events;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.util.Set;

/**
 * How much a record has in the fields that patterns name.
 *
 * @param values the matcher holds them all
 * @param combinations the ways to pick one value for each field, all of which the matcher may try
 */
record Breadth(long values, double combinations) {
    /**
     * Reads the value that the parser stands on.
     *
     * @param named the dotted paths of the fields, and of all that encloses them
     */
    static Breadth of(JsonParser parser, String path, Set<String> named) throws IOException {
        if (!named.contains(path)) {
            parser.skipChildren();
            return new Breadth(0, 1);
        }
        long values = 1;
        double combinations = 1;
        if (parser.hasToken(JsonToken.START_OBJECT)) {
            for (String name; (name = parser.nextFieldName()) != null; ) {
                parser.nextToken();
                Breadth member = of(parser, path + "." + name, named);
                values += member.values();
                combinations *= member.combinations();
            }
        } else if (parser.hasToken(JsonToken.START_ARRAY)) {
            for (combinations = 0; parser.nextToken() != JsonToken.END_ARRAY; ) {
                Breadth element = of(parser, path, named);
                values += element.values();
                combinations += element.combinations();
            }
        }
        return new Breadth(values, Math.max(1, combinations));
    }
}
