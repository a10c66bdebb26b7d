package dev.millrace.objects.local;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.base.disk.Disk;
import dev.millrace.base.disk.LocalDisk;
import dev.millrace.objects.ObjectId;
import dev.millrace.objects.ObjectWriter;
import dev.millrace.objects.WriteOptions;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LocalListingTest {
    private static final int PAGE = 100;
    private static final ObjectId PREFIX = new ObjectId("bucket", "data/");

    @TempDir
    Path root;

    private final AtomicLong namesRead = new AtomicLong();
    private LocalBuckets buckets;

    private interface BetweenPages {
        void run(String last) throws IOException;
    }

    @BeforeEach
    void open() throws IOException {
        Disk real = new LocalDisk();
        Disk counting = (Disk) Proxy.newProxyInstance(
                Disk.class.getClassLoader(), new Class<?>[] {Disk.class}, (proxy, method, arguments) -> {
                    try {
                        Object result = method.invoke(real, arguments);
                        namesRead.addAndGet(result instanceof List<?> names ? names.size() : 0);
                        return result;
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                });
        buckets = new LocalBuckets(counting, root);
    }

    @Test
    void aWholeListingReadsEachNameOnceWhileObjectsAreWrittenAndDeleted() throws IOException {
        List<String> keys = drop(3000);

        List<String> listed = listInPages(last -> {
            buckets.delete(new ObjectId("bucket", last));
            put("data/z0");
        });

        assertThat(listed)
                .startsWith(keys.toArray(String[]::new))
                .endsWith("data/z0")
                .doesNotHaveDuplicates();
        assertThat(namesRead).hasValue(keys.size());
    }

    @Test
    void aFileThatAnotherProgramAddsDuringAListingIsListed() throws IOException {
        drop(1200);
        Path directory = root.resolve("bucket/data");
        Files.setLastModifiedTime(directory, FileTime.fromMillis(0));

        List<String> listed = listInPages(last -> {
            Files.write(directory.resolve("late"), new byte[0]);
            put("data/own");
        });

        assertThat(listed).hasSize(1202).endsWith("data/late", "data/own");
    }

    @Test
    void aFileThatLeavesItsDirectorysTimeUnchangedIsInTheNextListing() throws IOException {
        drop(1200);
        Path directory = root.resolve("bucket/data");
        FileTime before = Files.getLastModifiedTime(directory);
        page(PREFIX, "", PAGE);

        Files.write(directory.resolve("late"), new byte[0]);
        Files.setLastModifiedTime(directory, before);

        assertThat(listInPages(last -> {})).endsWith("data/late");
    }

    @Test
    void anyPrefixAndStartGiveTheKeysInTheOrderOfTheirBytes() throws IOException {
        Random random = new Random(1);
        List<String> letters = List.of("a", "b", "-", "/", "/", "0", ".");
        Function<Integer, String> text = most -> random.ints(random.nextInt(most), 0, letters.size())
                .mapToObj(letters::get)
                .collect(joining());
        SortedSet<String> keys = new TreeSet<>();
        for (int i = 0; i < 400; i++) {
            String key = text.apply(7);
            if (LocalNames.validateKey(key).isEmpty()
                    && keys.stream().noneMatch(other -> key.startsWith(other + "/") || other.startsWith(key + "/"))) {
                Path file = root.resolve("bucket/" + key);
                Files.createDirectories(file.getParent());
                Files.write(file, new byte[0]);
                keys.add(key);
            }
        }

        for (int i = 0; i < 500; i++) {
            String prefix = text.apply(4);
            String after = text.apply(5);
            assertThat(page(new ObjectId("bucket", prefix), after, keys.size()))
                    .as("under '%s' after '%s'", prefix, after)
                    .isEqualTo(keys.stream()
                            .filter(key -> key.startsWith(prefix) && key.compareTo(after) > 0)
                            .toList());
        }
        assertThat(List.of("z", "\uff21", "\ud83d\ude00", "\ud83d\ude01")).isSortedAccordingTo(Listing.ORDER);
    }

    private List<String> drop(int count) throws IOException {
        Files.createDirectories(root.resolve("bucket/data"));
        List<String> keys =
                IntStream.range(0, count).mapToObj("data/%06d"::formatted).toList();
        for (String key : keys) {
            Files.createFile(root.resolve("bucket/" + key));
        }
        return keys;
    }

    private void put(String key) throws IOException {
        try (ObjectWriter writer = buckets.write(new ObjectId("bucket", key), WriteOptions.NONE)) {
            writer.commit();
        }
    }

    private List<String> listInPages(BetweenPages change) throws IOException {
        List<String> keys = page(PREFIX, "", PAGE);
        for (List<String> page = keys; page.size() == PAGE; keys.addAll(page)) {
            String last = keys.get(keys.size() - 1);
            change.run(last);
            page = page(PREFIX, last, PAGE);
        }
        return keys;
    }

    private List<String> page(ObjectId prefix, String after, int size) throws IOException {
        List<String> keys = new ArrayList<>();
        Listing listing = buckets.list(prefix, after);
        for (ObjectId object; keys.size() < size && (object = listing.next()) != null; ) {
            keys.add(object.key());
        }
        return keys;
    }
}
