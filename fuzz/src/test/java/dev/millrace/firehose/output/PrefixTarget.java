package dev.millrace.firehose.output;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.fuzz.Target;
import dev.millrace.wire.AwsException;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.stream.Stream;

/**
 * The input is a line with a Firehose prefix, and then a record's partition key. A prefix that was accepted can be
 * evaluated at any time and in any zone, and the key is only ever text in it.
 */
public final class PrefixTarget implements Target {
    private static final String STAND_IN = "\1key\1";
    private static final List<ZonedDateTime> TIMES = Stream.of(
                    "2030-01-01T00:00Z",
                    "2031-09-24T12:30:30.123456789-03:00[America/Argentina/ComodRivadavia]",
                    "2032-02-29T23:59:59.999+05:45[Asia/Kathmandu]")
            .map(ZonedDateTime::parse)
            .toList();

    @Override
    public boolean accepts(byte[] input) {
        List<String> lines = Target.lines(input, 2);
        Prefix prefix;
        try {
            prefix = Prefix.parse(lines.get(0).replace("\1", ""), "Prefix");
        } catch (AwsException e) {
            assertThat(e.type()).isEqualTo("InvalidArgumentException");
            return false;
        }
        String key = lines.get(1).replaceAll("\\p{Cc}", "");
        for (ZonedDateTime time : TIMES) {
            String evaluated = evaluate(prefix, key, time);
            assertThat(evaluated).isEqualTo(evaluate(prefix, STAND_IN, time).replace(STAND_IN, key));
            if (!prefix.hasPartitionKeys()) {
                assertThat(prefix.evaluate(time, "error", "seed")).isEqualTo(evaluated);
            }
        }
        return true;
    }

    private static String evaluate(Prefix prefix, String key, ZonedDateTime time) {
        return Prefix.ofBound(prefix.bind((namespace, name) -> key)).evaluate(time, "error", "seed");
    }

    @Override
    public List<byte[]> seeds() {
        return Target.texts(
                "errors/!{firehose:error-output-type}/!{timestamp:yyyy/MM/dd'T'HH}/!{firehose:random-string}",
                "a=!{partitionKeyFromQuery:a}/!{partitionKeyFromLambda:b}/\n!{timestamp:yyyy}");
    }

    @Override
    public String words() {
        return "!{ } !{timestamp: pp [ ] '' VV zzzz MMMM EEEE SSS xxx";
    }
}
