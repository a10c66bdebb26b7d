package dev.millrace.acceptance.security;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Predicate;

/** Looks at what a server or a broker has on disk. */
final class DataFiles {
    private DataFiles() {}

    static Map<Path, Integer> hashesIn(Path directory) throws IOException {
        Map<Path, Integer> hashes = new TreeMap<>();
        forEach(
                directory,
                file -> !file.endsWith("audit.log"),
                (file, content) -> hashes.put(file, content.hashCode()));
        return hashes;
    }

    /** Kafka's indexes are left out, which are large, nearly empty, and hold only numbers. */
    static List<Path> holding(List<String> texts, Path directory) throws IOException {
        List<Path> found = new ArrayList<>();
        forEach(directory, file -> !file.toString().matches(".*/\\d{20}\\.(time)?index.*"), (file, content) -> {
            if (texts.stream().anyMatch(content::contains)) {
                found.add(file);
            }
        });
        return found;
    }

    /** A file's content has a character for each byte. */
    private static void forEach(Path directory, Predicate<Path> wanted, BiConsumer<Path, String> reader)
            throws IOException {
        Files.walkFileTree(directory, new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) throws IOException {
                try {
                    if (wanted.test(file)) {
                        reader.accept(file, Files.readString(file, ISO_8859_1));
                    }
                    return FileVisitResult.CONTINUE;
                } catch (IOException e) {
                    return visitFileFailed(file, e);
                }
            }

            @Override
            public FileVisitResult visitFileFailed(Path file, IOException failure) throws IOException {
                // The programs are running, and may delete a file at any time.
                if (failure instanceof NoSuchFileException) {
                    return FileVisitResult.CONTINUE;
                }
                throw failure;
            }
        });
    }
}
