package dev.millrace.streams.sharding;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.Arrays;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Shard numbers as the API writes them: {@code shardId-000000000007}. */
public final class ShardIds {
    private static final String PREFIX = "shardId-";
    private static final int DIGITS = 12;
    private static final Pattern SHARD_ID = Pattern.compile(PREFIX + "0*(\\d{1,9})");

    private ShardIds() {}

    public static String format(int index) {
        return new String(ascii(index), US_ASCII);
    }

    public static byte[] ascii(int index) {
        byte[] id = Arrays.copyOf(PREFIX.getBytes(US_ASCII), PREFIX.length() + DIGITS);
        for (int at = id.length - 1, rest = index; at >= PREFIX.length(); at--, rest /= 10) {
            id[at] = (byte) ('0' + rest % 10);
        }
        return id;
    }

    /** Reads an id with or without its leading zeros, as AWS does. */
    public static OptionalInt parse(String id) {
        Matcher digits = SHARD_ID.matcher(id);
        return digits.matches() ? OptionalInt.of(Integer.parseInt(digits.group(1))) : OptionalInt.empty();
    }

    /** Spells an id in full, so that ids can be compared as text. Any other text comes back as it is. */
    public static String normalize(String id) {
        OptionalInt index = parse(id);
        return index.isPresent() ? format(index.getAsInt()) : id;
    }
}
