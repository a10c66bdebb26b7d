package dev.millrace.objects.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.fail;

import dev.millrace.base.disk.Fault;
import dev.millrace.base.disk.LocalDisk;
import dev.millrace.base.disk.SimulatedDisk;
import dev.millrace.objects.ObjectId;
import dev.millrace.objects.ObjectWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class LocalBucketsTest {
    private static final Path ROOT = Path.of("/data/buckets");
    private static final ObjectId OBJECT = new ObjectId("bucket", "a/b");

    @ParameterizedTest
    @EnumSource(Fault.class)
    void anObjectIsReplacedWholeOrNotAtAllAndNeverGetsAnothersHeaders(Fault fault) throws IOException {
        boolean acknowledged = false;
        for (int call = 1; !acknowledged; call++) {
            SimulatedDisk disk = new SimulatedDisk(call, ROOT.getParent());
            LocalBuckets buckets = new LocalBuckets(disk, ROOT);
            put(buckets, "old");
            disk.inject(fault, call);
            acknowledged = catchThrowable(() -> put(buckets, "new")) == null;
            disk.cancelFaults();
            disk.losePower();
            disk.restart();

            try (LocalBuckets.Opened found =
                    new LocalBuckets(disk, ROOT).open(OBJECT).orElseThrow()) {
                String content = new String(
                        found.file()
                                .read(0, (object, key) -> fail("The object is plain"))
                                .readAllBytes(),
                        UTF_8);
                assertThat(content).isIn(acknowledged ? List.of("new") : List.of("old", "new"));
                assertThat(found.object().headers().get("x-amz-meta-of")).isIn(content, acknowledged ? content : null);
            }
        }
    }

    @ParameterizedTest
    @EnumSource(Fault.class)
    void aDeletedBucketStaysDeletedAndLeavesNoTagsToItsSuccessor(Fault fault) throws IOException {
        boolean acknowledged = false;
        for (int call = 1; !acknowledged; call++) {
            SimulatedDisk disk = new SimulatedDisk(call, ROOT.getParent());
            LocalBuckets buckets = new LocalBuckets(disk, ROOT);
            buckets.create("bucket");
            buckets.replaceTags("bucket", Map.of("team", "web"));
            disk.createDirectory(ROOT.resolve("bucket/left-by-a-crash"));
            disk.inject(fault, call);
            acknowledged = catchThrowable(() -> buckets.deleteBucket("bucket")) == null;
            disk.cancelFaults();
            disk.losePower();
            disk.restart();

            LocalBuckets restarted = new LocalBuckets(disk, ROOT);
            if (restarted.exists("bucket")) {
                assertThat(acknowledged).isFalse();
            } else {
                assertThat(restarted.tagsOf("bucket")).isEmpty();
            }
        }
    }

    @Test
    void aFileThatSomeoneCopiedInIsAnObject(@TempDir Path root) throws IOException {
        LocalBuckets buckets = new LocalBuckets(new LocalDisk(), root);
        put(buckets, "old");

        Files.writeString(root.resolve("bucket/a/b"), "by hand");

        StoredObject object = buckets.describe(
                        buckets.list(new ObjectId("bucket", ""), "").next())
                .orElseThrow();
        assertThat(object.size()).isEqualTo(7);
        assertThat(object.headers()).containsOnlyKeys(StoredObject.ETAG);
    }

    private static void put(LocalBuckets buckets, String content) throws IOException {
        try (ObjectWriter writer = buckets.upload(OBJECT, null, () -> Map.of("x-amz-meta-of", content))) {
            writer.write(content.getBytes(UTF_8));
            writer.commit();
        }
    }
}
