package dev.millrace.firehose.columnar;

import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import software.amazon.awssdk.services.firehose.model.Deserializer;
import software.amazon.awssdk.services.firehose.model.OpenXJsonSerDe;

/**
 * How one of Firehose's two deserializers reads JSON.
 *
 * @param coerces whether a value of another JSON type is made to fit, as OpenX does
 * @param matchesExactly whether a key must have the letter case of its column
 * @param rewritesKey what becomes of a key that is kept, in a map or in JSON text
 * @param keysByColumn the keys that columns are read from in place of their own names
 */
record DeserializerRules(
        boolean coerces,
        boolean matchesExactly,
        UnaryOperator<String> rewritesKey,
        Map<String, String> keysByColumn,
        TimestampParser timestamps) {
    /** Throws IllegalArgumentException with a message for the user. */
    static DeserializerRules of(Deserializer deserializer) {
        OpenXJsonSerDe openX = deserializer.openXJsonSerDe();
        if (openX == null) {
            return new DeserializerRules(
                    false,
                    false,
                    UnaryOperator.identity(),
                    Map.of(),
                    TimestampParser.ofHive(deserializer.hiveJsonSerDe().timestampFormats()));
        }
        boolean exact = Boolean.FALSE.equals(openX.caseInsensitive());
        boolean dots = Boolean.TRUE.equals(openX.convertDotsInJsonKeysToUnderscores());
        Map<String, String> keysByColumn = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        keysByColumn.putAll(openX.columnToJsonKeyMappings());
        return new DeserializerRules(
                true,
                exact,
                key -> {
                    String cased = exact ? key : key.toLowerCase(Locale.ROOT);
                    return dots ? cased.replace('.', '_') : cased;
                },
                keysByColumn,
                TimestampParser.OPEN_X);
    }

    /** Returns the key in the normal form by which it is matched to a column. */
    String matchOf(String key) {
        String rewritten = rewritesKey.apply(key);
        return matchesExactly ? rewritten : rewritten.toLowerCase(Locale.ROOT);
    }

    String keyOf(String column) {
        return keysByColumn.getOrDefault(column, column);
    }
}
