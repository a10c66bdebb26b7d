package dev.millrace.objects.local;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.base.Digests;
import dev.millrace.base.Gcm;
import dev.millrace.base.disk.Disk;
import dev.millrace.base.disk.SimulatedDisk;
import dev.millrace.objects.ObjectId;
import dev.millrace.objects.ObjectWriter;
import dev.millrace.objects.WriteOptions;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import javax.crypto.SecretKey;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EncryptedObjectsTest {
    private static final Path ROOT = Path.of("/data/buckets");
    private static final ObjectId OBJECT = new ObjectId("bucket", "a/b");
    private static final Path FILE = ROOT.resolve("bucket/a/b");
    private static final WriteOptions UNDER_KEY = new WriteOptions(null, null, "alias/mine");
    private static final int BLOCK = BlockCipher.CONTENT_BYTES;

    private final SimulatedDisk disk = new SimulatedDisk(1, ROOT.getParent());
    private LocalBuckets buckets;

    @BeforeEach
    void open() throws IOException {
        buckets = new LocalBuckets(disk, ROOT);
        // A data key is the hash of its wrapped form, so damage to that gives another key.
        buckets.encryptWith(new ObjectEncryption() {
            @Override
            public DataKey create(ObjectId object, String keyId) {
                byte[] wrapped = Digests.sha256(keyId.getBytes(UTF_8));
                return new DataKey(unwrap(object, wrapped), wrapped);
            }

            @Override
            public SecretKey unwrap(ObjectId object, byte[] wrapped) {
                return Gcm.keyOf(Digests.sha256(wrapped));
            }
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, BLOCK - 1, BLOCK, BLOCK + 1, 3 * BLOCK, 20 * BLOCK + 7})
    void anObjectOfAnySizeIsReadFromAnyOffset(int size) throws IOException {
        byte[] content = new byte[size];
        Random random = new Random(size);
        random.nextBytes(content);

        put(OBJECT, content, UNDER_KEY);

        assertThat(buckets.size(OBJECT)).hasValue(size);
        for (int offset : List.of(0, size, size / BLOCK * BLOCK, random.nextInt(size + 1))) {
            assertThat(read(OBJECT, offset)).isEqualTo(Arrays.copyOfRange(content, offset, size));
        }
    }

    @Test
    void noContentReachesTheDiskInClearAndAFooterCostsOneBlock() throws IOException {
        byte[] content = "marker".repeat(400_000).getBytes(UTF_8);
        try (ObjectWriter writer = buckets.write(OBJECT, UNDER_KEY)) {
            writer.write(content);
            Path staging = ROOT.resolve(".millrace/tmp");
            assertThat(raw(staging.resolve(disk.list(staging).get(0))))
                    .asString(ISO_8859_1)
                    .isNotEmpty()
                    .doesNotContain("marker");
            writer.commit();
        }

        assertThat(read(OBJECT, content.length - 6)).asString(UTF_8).isEqualTo("marker");
        assertThat(disk.bytesRead("a/b")).isLessThan(2L * BLOCK);
        assertThat(raw(FILE)).asString(ISO_8859_1).doesNotContain("marker");
    }

    @Test
    void aFileThatWasChangedOrCutIsAnErrorAndNeverData() throws IOException {
        put(OBJECT, new byte[2 * BLOCK], UNDER_KEY);
        byte[] file = raw(FILE);
        int firstBlock = file.length - 2 * BlockCipher.STORED_BYTES - Gcm.TAG_BYTES - ObjectFile.MARK_BYTES;
        List<byte[]> damaged = new ArrayList<>();
        for (int length : List.of(
                firstBlock - 9, firstBlock, firstBlock + BlockCipher.STORED_BYTES, file.length - 16, file.length + 1)) {
            damaged.add(Arrays.copyOf(file, length));
        }
        for (int offset : List.of(0, 20, 48, 51, 53, firstBlock - 9, firstBlock, file.length - 17, file.length - 1)) {
            byte[] flipped = file.clone();
            flipped[offset] ^= 1;
            damaged.add(flipped);
        }
        byte[] reordered = file.clone();
        System.arraycopy(file, firstBlock, reordered, firstBlock + BlockCipher.STORED_BYTES, BlockCipher.STORED_BYTES);
        damaged.add(reordered);
        byte[] zeroed = file.clone();
        Arrays.fill(zeroed, 0, Disk.BLOCK_BYTES, (byte) 0);
        damaged.add(zeroed);

        for (byte[] bytes : damaged) {
            disk.replace(FILE, ByteBuffer.wrap(bytes));
            assertThatThrownBy(() -> read(OBJECT, 0)).isInstanceOf(IOException.class);
        }
        assertThat(disk.openFiles()).isZero();
    }

    @Test
    void plainContentThatImitatesAnEncryptedFileStaysPlainData() throws IOException {
        put(OBJECT, "secret".getBytes(UTF_8), UNDER_KEY);
        byte[] file = raw(FILE);

        for (byte[] content : List.of(
                file,
                Arrays.copyOf(file, 99),
                Arrays.copyOfRange(file, 1, file.length),
                ObjectFile.ENCRYPTED_MARK,
                ObjectFile.PLAIN_MARK)) {
            put(OBJECT, content, WriteOptions.NONE);
            assertThat(read(OBJECT, 0)).isEqualTo(content);
            assertThat(buckets.size(OBJECT)).hasValue(content.length);
        }
    }

    private void put(ObjectId object, byte[] content, WriteOptions options) throws IOException {
        try (ObjectWriter writer = buckets.write(object, options)) {
            int first = Math.min(7, content.length);
            writer.write(content, 0, first);
            writer.write(content, first, content.length - first);
            writer.commit();
        }
    }

    private byte[] read(ObjectId object, long offset) throws IOException {
        try (InputStream content = buckets.read(object, offset)) {
            return content.readAllBytes();
        }
    }

    private byte[] raw(Path file) throws IOException {
        try (InputStream content = new FileStream(disk.open(file, Disk.Mode.READ), 0, Long.MAX_VALUE)) {
            return content.readAllBytes();
        }
    }
}
