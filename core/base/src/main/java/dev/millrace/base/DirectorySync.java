package dev.millrace.base;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/** Makes the names in a directory durable. */
public final class DirectorySync {
    private DirectorySync() {}

    /** Does nothing on Windows, which cannot open a directory. NTFS journals the changes of names. */
    public static void sync(Path directory) throws IOException {
        if (PrivateFiles.isPosix(directory)) {
            try (FileChannel channel = FileChannel.open(directory)) {
                channel.force(true);
            }
        }
    }
}
