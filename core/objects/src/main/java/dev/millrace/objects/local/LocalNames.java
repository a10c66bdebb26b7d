package dev.millrace.objects.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Pattern;

/** Decides which names of buckets and objects are safe as paths. No other name reaches the file system. */
final class LocalNames {
    private static final Pattern BUCKET = Pattern.compile("[a-z0-9_-][a-z0-9._-]{2,62}");
    private static final int MAX_KEY_BYTES = 1024;
    private static final int MAX_SEGMENT_BYTES = 255;

    private static final boolean ON_WINDOWS = File.separatorChar == '\\';

    // Windows reads these as a separator, a drive, a stream or a device, or strips them from the end of a name.
    private static final Pattern SPECIAL_ON_WINDOWS =
            Pattern.compile("(?is).*[\\\\:*?\"<>|].*|.*[. ]|(CON|PRN|AUX|NUL|COM\\d|LPT\\d) *(\\..*)?");

    private LocalNames() {}

    static boolean isBucket(String name) {
        return BUCKET.matcher(name).matches();
    }

    static Optional<String> validateKey(String key) {
        return validateKey(key, ON_WINDOWS);
    }

    static Optional<String> validateKey(String key, boolean onWindows) {
        if (key.getBytes(UTF_8).length > MAX_KEY_BYTES) {
            return Optional.of("A key has at most " + MAX_KEY_BYTES + " bytes");
        }
        if (key.chars().anyMatch(Character::isISOControl)) {
            return Optional.of("A key in a local bucket has no control characters");
        }
        for (String segment : key.split("/", -1)) {
            if (segment.isEmpty() || segment.equals(".") || segment.equals("..")) {
                return Optional.of("A key in a local bucket is a path, so no part of it can be empty, '.' or '..'");
            }
            if (onWindows && SPECIAL_ON_WINDOWS.matcher(segment).matches()) {
                return Optional.of(
                        "On Windows no part of a key can hold any of \\:*?\"<>|, end in a dot or a space, or be a device's name");
            }
            if (segment.getBytes(UTF_8).length > MAX_SEGMENT_BYTES) {
                return Optional.of(
                        "A key in a local bucket has at most " + MAX_SEGMENT_BYTES + " bytes between slashes");
            }
        }
        try {
            return Path.of(key).isAbsolute() ? Optional.of("A key cannot be an absolute path") : Optional.empty();
        } catch (InvalidPathException e) {
            return Optional.of(
                    "The server's locale cannot spell this key as a file name; start it with LC_ALL=C.UTF-8");
        }
    }
}
