package dev.millrace.fuzz;

/** What Jazzer calls. Its one argument names the target. */
public final class Driver {
    private static Target target;

    private Driver() {}

    public static void fuzzerInitialize(String[] arguments) throws Exception {
        target = Targets.ALL.get(arguments[0]).get();
        // Loading and instrumenting classes takes seconds, which must not count as the time of an input.
        for (byte[] seed : target.seeds()) {
            target.accepts(seed);
        }
    }

    public static void fuzzerTestOneInput(byte[] input) throws Exception {
        target.accepts(input);
    }
}
