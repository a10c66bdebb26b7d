package dev.millrace.objects.local;

import dev.millrace.base.Gcm;
import dev.millrace.objects.ObjectWriter;
import java.io.IOException;
import java.util.Arrays;
import javax.crypto.SecretKey;

/** Writes an encrypted {@link ObjectFile}. No content reaches the staged file in clear. */
final class EncryptingWriter extends ObjectWriter {
    private final ObjectWriter file;
    private final BlockCipher cipher;
    private final byte[] block = new byte[BlockCipher.STORED_BYTES];
    private final byte[] header;
    private int filled;
    private long index;

    EncryptingWriter(ObjectWriter file, byte[] header, SecretKey key) {
        this.file = file;
        this.header = header;
        this.cipher = new BlockCipher(key);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        for (int done = 0; done < length; ) {
            int count = Math.min(length - done, BlockCipher.CONTENT_BYTES - filled);
            System.arraycopy(bytes, offset + done, block, filled, count);
            filled += count;
            done += count;
            if (filled == BlockCipher.CONTENT_BYTES) {
                writeBlock(block);
            }
        }
    }

    @Override
    public void commit() throws IOException {
        writeBlock(Arrays.copyOf(block, filled + Gcm.TAG_BYTES));
        file.write(ObjectFile.ENCRYPTED_MARK);
        file.commit();
    }

    @Override
    public void close() {
        file.close();
    }

    private void writeBlock(byte[] bytes) throws IOException {
        if (index == 0) {
            file.write(header);
        }
        cipher.encrypt(index++, bytes);
        filled = 0;
        file.write(bytes);
    }
}
