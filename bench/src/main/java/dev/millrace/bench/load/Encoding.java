package dev.millrace.bench.load;

import java.util.Locale;

/** The two body formats of the Kinesis protocol. */
public enum Encoding {
    JSON,
    CBOR;

    public String contentType() {
        return "application/x-amz-" + this + "-1.1";
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
