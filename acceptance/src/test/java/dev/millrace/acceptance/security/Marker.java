package dev.millrace.acceptance.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.acceptance.harness.Kafka;
import dev.millrace.acceptance.harness.Launch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A text that occurs nowhere but where a test puts it. It is valid as a password, and as the name of a table. */
public record Marker(String text) {
    public static Marker of(String kind) {
        return new Marker(kind + UUID.randomUUID().toString().replace("-", ""));
    }

    /** Returns the text, and its base64 at each of the three offsets. */
    List<String> forms() {
        return Stream.concat(
                        Stream.of(text),
                        IntStream.range(0, 3)
                                .mapToObj(skip -> Base64.getEncoder()
                                        .encodeToString(
                                                text.substring(skip, skip + 30).getBytes(UTF_8))))
                .toList();
    }

    /** Returns the files that have it, in a data directory and, if the tests run on Kafka, at the broker. */
    List<Path> filesIn(Path data) throws IOException {
        List<Path> found = new ArrayList<>(DataFiles.holding(forms(), data));
        if (Launch.ON_KAFKA) {
            found.addAll(filesAtBroker());
        }
        return found;
    }

    public List<Path> filesAtBroker() throws IOException {
        return DataFiles.holding(forms(), Kafka.shared().directory());
    }

    @Override
    public String toString() {
        return text;
    }
}
