package dev.millrace.bench.load;

/** What a fan-out run has besides its workload. Each consumer subscribes to every shard. */
public record FanOut(int recordsPerSecond, int consumers) {
    public static final int USUAL_RATE = 1_000;

    public FanOut {
        if (recordsPerSecond < 1 || consumers < 1) {
            throw new BenchFailure("--rate and --consumers must be at least 1");
        }
    }
}
