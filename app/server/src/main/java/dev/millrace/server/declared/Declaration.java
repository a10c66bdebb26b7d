package dev.millrace.server.declared;

import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One entry of the configuration file.
 *
 * @param place the file and the line
 * @param account null for the operator's
 * @param revision any text. It distinguishes a deliberate return to earlier settings from an outdated file
 * @param placesByKey where the entry's keys are, by their dotted names in lower case without '-' and '_'
 */
public record Declaration(
        Declared wanted,
        String place,
        String region,
        @Nullable String account,
        @Nullable String revision,
        Map<String, String> placesByKey) {
    /** Returns the place of a member or, if the file does not have it, of the nearest key above. */
    String placeOf(String member) {
        String key = EntryJson.nameOf(member).replaceAll("[-_]", "").toLowerCase(Locale.ROOT);
        while (!placesByKey.containsKey(key) && key.contains(".")) {
            key = key.substring(0, key.lastIndexOf('.'));
        }
        return placesByKey.getOrDefault(key, place);
    }
}
