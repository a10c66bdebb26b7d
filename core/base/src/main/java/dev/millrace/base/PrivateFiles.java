package dev.millrace.base;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.FileOwnerAttributeView;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.nio.file.attribute.UserPrincipal;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Files that only their owner may use, whatever the umask, from the moment they are made. Windows has no POSIX
 * permissions, so there a file inherits the access list of its directory.
 */
public final class PrivateFiles {
    private static final Logger LOG = LoggerFactory.getLogger(PrivateFiles.class);
    private static final Set<PosixFilePermission> OF_OWNER = Set.copyOf(PosixFilePermissions.fromString("rwx------"));

    private PrivateFiles() {}

    /** Whether a path is on a file system of the Unix kind, which Windows's are not. */
    public static boolean isPosix(Path path) {
        return path.getFileSystem().supportedFileAttributeViews().contains("posix");
    }

    /** As {@link FileChannel#open}. A file that exists keeps its permissions. */
    public static FileChannel open(Path file, OpenOption... options) throws IOException {
        return FileChannel.open(file, Set.of(options), permissions(file, "rw-------"));
    }

    /** Creates an empty file, unless the file exists. */
    public static void createFile(Path file) throws IOException {
        open(file, CREATE, WRITE).close();
    }

    /** Creates a directory, unless it exists. */
    public static void createDirectory(Path directory) throws IOException {
        Files.createDirectories(directory, permissions(directory, "rwx------"));
    }

    /**
     * Makes a file, or a directory and its contents, private if it exists. Files of another user, as on some mounted
     * volumes, cannot be changed and are logged as a warning.
     */
    public static void restrict(Path path) {
        if (isPosix(path) && Files.exists(path)) {
            List<IOException> failures = new ArrayList<>();
            restrict(path, failures);
            if (!failures.isEmpty()) {
                LOG.warn(
                        "Cannot make all of {} private to its owner: {}",
                        path,
                        failures.get(0).toString());
            }
        }
    }

    /** A directory is changed after its contents, so a directory that is already private needs no walk. */
    private static void restrict(Path path, List<IOException> failures) {
        try {
            Set<PosixFilePermission> permissions = Files.getPosixFilePermissions(path);
            if (!permissions.retainAll(OF_OWNER)) {
                return;
            }
            if (Files.isDirectory(path)) {
                try (DirectoryStream<Path> entries =
                        Files.newDirectoryStream(path, entry -> !Files.isSymbolicLink(entry))) {
                    entries.forEach(entry -> restrict(entry, failures));
                }
            }
            Files.setPosixFilePermissions(path, permissions);
        } catch (IOException e) {
            failures.add(e);
        }
    }

    /** Gives a POSIX file to a user, if it exists and this process may do so, as root may. It follows no link. */
    public static void offerTo(UserPrincipal user, Path file) {
        try {
            Files.getFileAttributeView(file, FileOwnerAttributeView.class, LinkOption.NOFOLLOW_LINKS)
                    .setOwner(user);
        } catch (IOException e) {
            LOG.debug("{} keeps its owner: {}", file, e.toString());
        }
    }

    /** Returns the attributes that give a new file permissions such as {@code rw-r--r--}, less those of the umask. */
    public static FileAttribute<?>[] permissions(Path path, String permissions) {
        return isPosix(path)
                ? new FileAttribute<?>[] {
                    PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(permissions))
                }
                : new FileAttribute<?>[0];
    }
}
