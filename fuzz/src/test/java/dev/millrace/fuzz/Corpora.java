package dev.millrace.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;

/** Takes a directory and any names of targets. Writes the seeds and the dictionary of each, and prints its name. */
public final class Corpora {
    private Corpora() {}

    public static void main(String[] arguments) throws Exception {
        Collection<String> names =
                arguments.length > 1 ? List.of(arguments).subList(1, arguments.length) : Targets.ALL.keySet();
        if (!Targets.ALL.keySet().containsAll(names)) {
            System.err.println("The targets are " + String.join(", ", Targets.ALL.keySet()));
            System.exit(2);
        }
        for (String name : names) {
            write(Targets.ALL.get(name).get(), Path.of(arguments[0], name));
            System.out.println(name);
        }
    }

    private static void write(Target target, Path directory) throws Exception {
        Path seeds = Files.createDirectories(directory.resolve("seeds"));
        int number = 0;
        for (byte[] seed : target.seeds()) {
            Files.write(seeds.resolve(Integer.toString(++number)), seed);
        }
        // The fuzzer refuses an empty dictionary, and every target has some use for a line feed.
        Stream<String> words =
                Stream.concat(Stream.of("\n"), Stream.of(target.words().split("\\s+", -1)));
        HexFormat escapes = HexFormat.of().withPrefix("\\x");
        Files.write(
                directory.resolve("dictionary"),
                words.filter(word -> !word.isEmpty())
                        .map(word -> '"' + escapes.formatHex(word.getBytes(ISO_8859_1)) + '"')
                        .toList());
    }
}
