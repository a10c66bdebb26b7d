package dev.millrace.base;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/** Makes the names in a directory durable. */
public final class DirectorySync {
    private DirectorySync() {}

    /** It does nothing on Windows, which cannot open a directory. NTFS keeps changes of names in its journal. */
    public static void sync(Path directory) throws IOException {
        if (PrivateFiles.isPosix(directory)) {
            try (FileChannel channel = FileChannel.open(directory)) {
                channel.force(true);
            }
        }
    }
}
