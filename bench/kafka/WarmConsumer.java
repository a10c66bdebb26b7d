import java.util.Arrays;
import org.apache.kafka.tools.ConsumerPerformance;

/** Kafka's consumer tool has no warm-up option, so this runs it twice in one JVM. The second result counts. */
class WarmConsumer {
    public static void main(String[] arguments) {
        for (String group : new String[] {"warm-up", "measured"}) {
            String[] withGroup = Arrays.copyOf(arguments, arguments.length + 1);
            withGroup[arguments.length] = "--group=" + group;
            ConsumerPerformance.main(withGroup);
        }
    }
}
