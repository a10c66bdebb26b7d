package dev.millrace.channels.sinks;

import static java.util.Objects.requireNonNull;

import dev.millrace.channels.model.Channel;
import dev.millrace.channels.model.ChannelArn;
import dev.millrace.channels.model.Destination;
import dev.millrace.delivery.keys.Template;
import dev.millrace.wire.AwsException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import software.amazon.awssdk.services.kinesis.model.S3CompressionType;

/** A channel's OutputKeyTemplate. A UUID goes between what it expands to and its extension. */
public final class KeyTemplate {
    public static final String DEFAULT =
            "kinesis-channel/!{channel-name}/!{channel-id}/!{yyyy}/!{MM}/!{dd}/!{HH}/!{channel-name}-!{channel-id}-!{yyyy}-!{MM}-!{dd}-!{HH}-!{mm}!{extension}";

    private static final Pattern VARIABLE = Pattern.compile("!\\{([^{}]*)}");
    private static final Pattern EXTENSION = Pattern.compile("!\\{extension(?::(\\.[a-z.]+))?}");
    private static final Pattern LITERALS = Pattern.compile("[A-Za-z0-9!_'.*()/=-]*");
    private static final Set<String> TIMES = Set.of("yyyy", "yy", "MM", "dd", "HH", "mm");
    private static final int MAX_EXPANDED_CHARS = 986;

    private final Map<String, String> names;
    private final Template stem;
    private final String extension;

    /** Throws AWS's error if the template breaks a rule. */
    public KeyTemplate(ChannelArn arn, Channel.Definition channel, Destination.ObjectTarget target) {
        String template = target.keyTemplate();
        String stream = channel.input().source().stream().name();
        names = Map.of("channel-name", channel.name(), "channel-id", arn.id(), "stream-name", stream);
        checkSyntax(template);
        Matcher last = EXTENSION.matcher(template);
        boolean hasExtension = last.find();
        if (hasExtension && last.end() != template.length()) {
            throw invalid("may have one extension variable, and only at its end");
        }
        if (!hasExtension && target.compression() != S3CompressionType.NONE) {
            throw invalid("must end with an extension variable when CompressionType is " + target.compression());
        }
        stem = Template.parse(hasExtension ? template.substring(0, last.start()) : template, VARIABLE);
        extension = hasExtension && last.group(1) != null ? last.group(1) : extensionOf(target.compression());
        if (expandStem(Instant.EPOCH).length() + extension.length() > MAX_EXPANDED_CHARS) {
            throw invalid("must not expand to more than " + MAX_EXPANDED_CHARS + " characters");
        }
    }

    public String expand(Instant time, UUID unique) {
        return expandStem(time) + "-" + unique + extension;
    }

    private String expandStem(Instant time) {
        return stem.render((name, index) -> TIMES.contains(name)
                ? DateTimeFormatter.ofPattern(name, Locale.ROOT).format(time.atZone(ZoneOffset.UTC))
                : requireNonNull(names.get(name)));
    }

    private void checkSyntax(String template) {
        if (template.contains("..")
                || template.startsWith("/")
                || List.of(template.split("/", -1)).contains(".")) {
            throw invalid("must not contain consecutive periods, period-only path segments, or start with /");
        }
        if (template.contains("//")) {
            throw invalid("must not contain consecutive slashes (//)");
        }
        Template parsed = Template.parse(template, VARIABLE);
        if (parsed.unclosed().isPresent()) {
            throw invalid("contains an unclosed variable placeholder");
        }
        for (String name : parsed.placeholders()) {
            String variable = "!{" + name + "}";
            if (!TIMES.contains(name)
                    && !names.containsKey(name)
                    && !EXTENSION.matcher(variable).matches()) {
                throw invalid("contains invalid variable: " + variable);
            }
        }
        if (!parsed.literals().stream().allMatch(LITERALS.asMatchPredicate())) {
            throw invalid("may hold only letters, digits and ! - _ ' . * ( ) / = outside its variables");
        }
    }

    private static String extensionOf(S3CompressionType compression) {
        return switch (compression) {
            case GZIP -> ".gz";
            case ZSTD -> ".zst";
            default -> "";
        };
    }

    private static AwsException invalid(String rule) {
        return AwsException.validation("OutputKeyTemplate " + rule);
    }
}
