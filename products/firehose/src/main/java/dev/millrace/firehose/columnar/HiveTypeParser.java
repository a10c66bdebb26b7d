package dev.millrace.firehose.columnar;

import dev.millrace.firehose.columnar.HiveType.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a type as Glue spells it, such as {@code array<struct<id:bigint, price:decimal(10,2)>>}. */
final class HiveTypeParser {
    private static final int MAX_DEPTH = 100;
    private static final int MAX_PRECISION = 38;
    private static final Pattern WORD = Pattern.compile("\\s*([A-Za-z0-9]+)");
    private static final Pattern FIELD_NAME = Pattern.compile("\\s*(?:`((?:[^`]++|``)++)`|([^\\s:,<>`]+))");

    private final String text;
    private int position;

    HiveTypeParser(String text) {
        this.text = text.strip();
    }

    HiveType parse() {
        HiveType type = type(1);
        if (position < text.length()) {
            throw expected("nothing more");
        }
        return type;
    }

    private HiveType type(int depth) {
        if (depth > MAX_DEPTH) {
            throw new IllegalArgumentException("It is nested deeper than " + MAX_DEPTH + " levels");
        }
        String word = next(WORD, "a type").group(1).toUpperCase(Locale.ROOT);
        return switch (word) {
            case "STRUCT" -> struct(depth);
            case "ARRAY" -> nested(Kind.ARRAY, 1, depth);
            case "MAP" -> nested(Kind.MAP, 2, depth);
            case "DECIMAL", "NUMERIC" -> decimal();
            case "CHAR" -> bounded(Kind.CHAR, 255);
            case "VARCHAR" -> bounded(Kind.VARCHAR, 65_535);
            case "INTEGER" -> primitive(Kind.INT, 0, 0);
            default -> primitive(kindNamed(word), 0, 0);
        };
    }

    private static Kind kindNamed(String word) {
        try {
            return Kind.valueOf(word);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    word.toLowerCase(Locale.ROOT) + " is not a type that JSON can be converted to");
        }
    }

    private HiveType struct(int depth) {
        List<String> names = new ArrayList<>();
        List<HiveType> types = new ArrayList<>();
        require('<');
        do {
            Matcher name = next(FIELD_NAME, "the name of a field");
            names.add(name.group(1) == null ? name.group(2) : name.group(1).replace("``", "`"));
            require(':');
            types.add(type(depth + 1));
        } while (accept(','));
        require('>');
        return HiveType.struct(names, types);
    }

    private HiveType nested(Kind kind, int count, int depth) {
        List<HiveType> children = new ArrayList<>();
        for (int index = 0; index < count; index++) {
            require(index == 0 ? '<' : ',');
            children.add(type(depth + 1));
        }
        require('>');
        if (kind == Kind.MAP && !children.get(0).children().isEmpty()) {
            throw new IllegalArgumentException("The keys of a map must be of a primitive type");
        }
        return new HiveType(kind, 0, 0, List.of(), children);
    }

    private HiveType decimal() {
        if (!accept('(')) {
            return primitive(Kind.DECIMAL, 10, 0);
        }
        int precision = number(1, MAX_PRECISION);
        int scale = accept(',') ? number(0, precision) : 0;
        require(')');
        return primitive(Kind.DECIMAL, precision, scale);
    }

    private HiveType bounded(Kind kind, int maxLength) {
        require('(');
        int length = number(1, maxLength);
        require(')');
        return primitive(kind, length, 0);
    }

    private static HiveType primitive(Kind kind, int size, int scale) {
        return new HiveType(kind, size, scale, List.of(), List.of());
    }

    private int number(int min, int max) {
        String description = "a number from " + min + " to " + max;
        String digits = next(WORD, description).group(1);
        int number = digits.matches("\\d{1,9}") ? Integer.parseInt(digits) : -1;
        if (number < min || number > max) {
            position -= digits.length();
            throw expected(description);
        }
        return number;
    }

    private Matcher next(Pattern pattern, String description) {
        Matcher found = pattern.matcher(text).region(position, text.length());
        if (!found.lookingAt()) {
            throw expected(description);
        }
        position = found.end();
        return found;
    }

    private boolean accept(char symbol) {
        while (position < text.length() && Character.isWhitespace(text.charAt(position))) {
            position++;
        }
        boolean there = position < text.length() && text.charAt(position) == symbol;
        position += there ? 1 : 0;
        return there;
    }

    private void require(char symbol) {
        if (!accept(symbol)) {
            throw expected("'" + symbol + "'");
        }
    }

    private IllegalArgumentException expected(String description) {
        return new IllegalArgumentException("Expected " + description + " at character " + (position + 1));
    }
}
