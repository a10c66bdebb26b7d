package dev.millrace.glue.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.SdkRequest;

/** One page of a listing. The token encodes the name of its last item. */
public record GluePage<T>(List<T> items, @Nullable String nextToken) {
    private static final int DEFAULT_SIZE = 25;

    /** Returns the page that the request's NextToken and MaxResults select. The items must be in the order of their names. */
    public static <T> GluePage<T> of(Stream<T> all, Function<T, String> name, SdkRequest request) {
        int size = request.getValueForField("MaxResults", Integer.class).orElse(DEFAULT_SIZE);
        String after =
                decode(request.getValueForField("NextToken", String.class).orElse(""));
        List<T> found = all.filter(item -> name.apply(item).compareTo(after) > 0)
                .limit(size + 1L)
                .toList();
        return found.size() <= size
                ? new GluePage<>(found, null)
                : new GluePage<>(
                        found.subList(0, size),
                        HexFormat.of().formatHex(name.apply(found.get(size - 1)).getBytes(UTF_8)));
    }

    /** Glue gives times as text. */
    static String time(long millis) {
        return Instant.ofEpochMilli(millis).toString();
    }

    public <R> List<R> map(Function<T, R> describe) {
        return items.stream().map(describe).toList();
    }

    private static String decode(String token) {
        try {
            return new String(HexFormat.of().parseHex(token), UTF_8);
        } catch (IllegalArgumentException e) {
            throw GlueErrors.invalidInput("Invalid NextToken.");
        }
    }
}
