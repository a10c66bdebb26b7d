package dev.millrace.bench.compare;

import dev.millrace.bench.load.Load;
import dev.millrace.bench.rig.Sandbox;
import java.io.IOException;
import java.util.Map;

/** A system under comparison. It starts afresh for every measurement, and runs alone. */
interface Contender {
    /** Records per second or, for fan-out, the p99 latency in milliseconds. Empty if the system has no counterpart of the load. */
    Map<Series, Double> measure(Load load, Sandbox sandbox) throws IOException;
}
