import java.util.Arrays;
import org.apache.kafka.tools.ConsumerPerformance;

/** Kafka's consumer tool has no warm-up option, so this runs it four times in one JVM. The last result counts. */
class WarmConsumer {
    public static void main(String[] arguments) {
        for (String group : new String[] {"warm-up-1", "warm-up-2", "warm-up-3", "measured"}) {
            String[] withGroup = Arrays.copyOf(arguments, arguments.length + 1);
            withGroup[arguments.length] = "--group=" + group;
            ConsumerPerformance.main(withGroup);
        }
    }
}
