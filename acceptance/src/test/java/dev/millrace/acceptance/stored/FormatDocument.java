package dev.millrace.acceptance.stored;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.acceptance.harness.Repository;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The tables of {@code docs/storage-format.md} that list files and keys. */
record FormatDocument(String text) {
    private static final Pattern CODE = Pattern.compile("`([^`]+)`");

    /**
     * A file or a key, in whose name capitals stand for any text, and three dots for the start of its neighbour's.
     *
     * @param lastCell of its row
     */
    record Kind(String name, String lastCell) {
        boolean includes(String actual) {
            return actual.matches(Pattern.quote(name).replaceAll("[A-Z]{2,}|\\.{3}|\\*", "\\\\E.+\\\\Q"));
        }

        /** A table that has no column for it lists only version 1. */
        int version() {
            return lastCell.matches("\\d+") ? Integer.parseInt(lastCell) : 1;
        }
    }

    static FormatDocument read() throws IOException {
        return new FormatDocument(Files.readString(Repository.ROOT.resolve("docs/storage-format.md")));
    }

    List<Kind> files() {
        return table("| Path | Holds |");
    }

    List<Kind> keys(boolean onKafka) {
        return Stream.concat(
                        table("| Key | Value | Version |").stream(),
                        onKafka ? table("| Key | Value |").stream() : Stream.empty())
                .toList();
    }

    private List<Kind> table(String header) {
        List<Kind> kinds = text.lines()
                .dropWhile(line -> !line.equals(header))
                .takeWhile(line -> line.startsWith("|"))
                .map(row -> row.split("\\|", -1))
                .flatMap(cells -> CODE.matcher(cells[1])
                        .results()
                        .map(name -> new Kind(name.group(1), cells[cells.length - 2].strip())))
                .toList();
        assertThat(kinds).as("the table under %s", header).isNotEmpty();
        return kinds;
    }
}
