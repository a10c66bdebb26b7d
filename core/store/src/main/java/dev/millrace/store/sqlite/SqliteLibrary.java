package dev.millrace.store.sqlite;

import java.nio.file.Path;
import org.sqlite.util.OSInfo;

/**
 * Points the driver at a native library that the build has unpacked. Left alone, it copies one to the temporary
 * directory at every start, which fails on a full disk and leaves the copy behind after a kill.
 */
public final class SqliteLibrary {
    private SqliteLibrary() {}

    /** Call before a store is opened. On a platform that the directory lacks, the driver makes its copy as usual. */
    public static void loadFrom(Path unpackedJar) {
        Path directory = unpackedJar.resolve("org/sqlite/native").resolve(OSInfo.getNativeLibFolderPathForCurrentOS());
        System.setProperty("org.sqlite.lib.path", directory.toString());
    }
}
