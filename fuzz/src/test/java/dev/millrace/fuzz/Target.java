package dev.millrace.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.stream.Stream;

/** A parser under test, with its oracle. A target that needs a parser's package is in that package. */
public interface Target {
    /** Returns whether the parser took the input. Whatever this throws is a finding. */
    boolean accepts(byte[] input) throws Exception;

    /** Returns inputs that the parser takes. */
    List<byte[]> seeds() throws Exception;

    /** Returns words of the grammar that the seeds lack, divided by white space. Each character is a byte. */
    default String words() {
        return "";
    }

    /** Makes a seed of each text. */
    static List<byte[]> texts(String... texts) {
        return Stream.of(texts).map(text -> text.getBytes(UTF_8)).toList();
    }

    /** Divides an input into so many texts, at its first line feeds. */
    static List<String> lines(byte[] input, int count) {
        return Stream.concat(Stream.of(new String(input, UTF_8).split("\n", count)), Stream.generate(() -> ""))
                .limit(count)
                .toList();
    }
}
