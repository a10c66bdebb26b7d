package dev.millrace.bench.compare;

/** A line of results: a system, and the way it is driven. */
enum Series {
    MILLRACE("Millrace"),
    MILLRACE_CBOR("Millrace, in CBOR"),
    MILLRACE_FIRST_PASS("Millrace, first pass"),
    MILLRACE_20_CONSUMERS("Millrace, 20 consumers"),
    MILLRACE_SDK("Millrace through the Java SDK"),
    KINESALITE("kinesalite, in memory"),
    KAFKA("Kafka"),
    KAFKA_FIRST_RUN("Kafka, its tool's first run"),
    KAFKA_STEADY("Kafka, at the same steady rate");

    private final String title;

    Series(String title) {
        this.title = title;
    }

    @Override
    public String toString() {
        return title;
    }
}
