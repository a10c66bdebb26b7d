package dev.millrace.wire.http;

import io.netty.handler.codec.DateFormatter;
import io.netty.util.AsciiString;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Date;

/** The Date header, by the real clock: SDKs correct their signatures by it. It is formatted once a second. */
final class HttpDate {
    private final InstantSource realClock;
    private volatile Formatted latest = new Formatted(-1, AsciiString.EMPTY_STRING);

    private record Formatted(long second, AsciiString text) {}

    HttpDate(InstantSource realClock) {
        this.realClock = realClock;
    }

    AsciiString now() {
        long second = realClock.millis() / 1000;
        Formatted formatted = latest;
        if (formatted.second() != second) {
            formatted = new Formatted(
                    second, new AsciiString(DateFormatter.format(Date.from(Instant.ofEpochSecond(second)))));
            latest = formatted;
        }
        return formatted.text();
    }
}
