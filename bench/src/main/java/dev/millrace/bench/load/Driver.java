package dev.millrace.bench.load;

import java.util.Locale;

/** How the generator makes its calls. */
public enum Driver {
    /** Sends prepared bytes, to leave the processor to the server. */
    REPLAY,
    /** The synchronous Java SDK, as an application would use it. */
    SDK;

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
