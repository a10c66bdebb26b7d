package dev.millrace.glue.registry;

import static java.util.Objects.requireNonNull;

import com.squareup.wire.schema.ErrorCollector;
import com.squareup.wire.schema.Linker;
import com.squareup.wire.schema.Location;
import com.squareup.wire.schema.ProtoFile;
import com.squareup.wire.schema.Schema;
import com.squareup.wire.schema.internal.parser.MessageElement;
import com.squareup.wire.schema.internal.parser.ProtoFileElement;
import com.squareup.wire.schema.internal.parser.ProtoParser;
import com.squareup.wire.schema.internal.parser.TypeElement;
import java.util.List;
import java.util.Objects;

/**
 * A Protobuf definition whose names are resolved.
 *
 * @param schema also has the types that it imports
 */
record ProtobufFile(ProtoFile own, Schema schema) {
    private static final Location LOCATION = Location.get("schema.proto");
    // The parser recurses at each bracket.
    private static final int MAX_DEPTH = 100;
    // Every type holds its full name, and resolving a type or an option tries each prefix of its name.
    private static final int MAX_NAME_CHARS = 512;
    private static final int MAX_MESSAGE_CHARS = 1000;

    /** Throws IllegalArgumentException with a message for the user. */
    static ProtobufFile parse(String definition) {
        try {
            String text = definition.replaceFirst("^\\x{FEFF}", "");
            requireWithinLimits(text);
            ProtoFileElement parsed = ProtoParser.Companion.parse(LOCATION, text);
            requireSupported(
                    parsed.getTypes(),
                    Objects.toString(parsed.getPackageName(), "").length());
            require(parsed.getExtendDeclarations().isEmpty(), "Glue supports no extensions");
            Schema schema = new Linker(new ProtobufImports(), new ErrorCollector(), true, false)
                    .link(List.of(ProtoFile.Companion.get(parsed)));
            return new ProtobufFile(requireNonNull(schema.protoFile(LOCATION.getPath())), schema);
        } catch (RuntimeException e) {
            String message = String.valueOf(e.getMessage()).replaceAll("\\s+", " ");
            throw new IllegalArgumentException(message.substring(0, Math.min(message.length(), MAX_MESSAGE_CHARS)), e);
        }
    }

    private static void requireSupported(List<TypeElement> types, int prefixChars) {
        require(prefixChars <= MAX_NAME_CHARS, "A full name is longer than " + MAX_NAME_CHARS + " characters");
        for (TypeElement type : types) {
            if (type instanceof MessageElement message) {
                require(
                        message.getExtensions().isEmpty()
                                && message.getExtendDeclarations().isEmpty(),
                        "Glue supports no extensions");
            }
            requireSupported(
                    type.getNestedTypes(), prefixChars + 1 + type.getName().length());
        }
    }

    private static void requireWithinLimits(String text) {
        int depth = 0;
        int nameChars = 0;
        for (int at = 0; at < text.length(); at = afterToken(text, at)) {
            char character = text.charAt(at);
            nameChars = Character.isLetterOrDigit(character) || "._-".indexOf(character) >= 0 ? nameChars + 1 : 0;
            require(nameChars <= MAX_NAME_CHARS, "A name is longer than " + MAX_NAME_CHARS + " characters");
            if ("{[<".indexOf(character) >= 0) {
                require(++depth <= MAX_DEPTH, "It is nested deeper than " + MAX_DEPTH + " levels");
            } else if ("}]>".indexOf(character) >= 0) {
                depth--;
            }
        }
    }

    /** Passes over a comment, a string or one character. */
    private static int afterToken(String text, int start) {
        if (text.startsWith("//", start) || text.startsWith("/*", start)) {
            String ending = text.charAt(start + 1) == '/' ? "\n" : "*/";
            int end = text.indexOf(ending, start + 2);
            return end < 0 ? text.length() : end + ending.length();
        }
        char quote = text.charAt(start);
        if (quote != '"' && quote != '\'') {
            return start + 1;
        }
        int at = start + 1;
        while (at < text.length() && text.charAt(at) != quote) {
            at += text.charAt(at) == '\\' ? 2 : 1;
        }
        return at + 1;
    }

    private static void require(boolean condition, String message) {
        if (!condition) {
            throw new IllegalArgumentException(message);
        }
    }
}
