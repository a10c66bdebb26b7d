package dev.millrace.objects;

/** The name of an object, or a prefix of names. */
public record ObjectId(String bucket, String key) {
    private static final String SCHEME = "s3://";

    /**
     * Reads {@code s3://BUCKET/KEY}.
     *
     * @throws IllegalArgumentException for any other form
     */
    public static ObjectId parse(String location) {
        int slash = location.indexOf('/', SCHEME.length());
        if (!location.startsWith(SCHEME) || slash < 0) {
            throw new IllegalArgumentException(location + " is not of the form s3://BUCKET/KEY");
        }
        return new ObjectId(location.substring(SCHEME.length(), slash), location.substring(slash + 1));
    }

    /** Returns what follows the last slash. */
    public String fileName() {
        return key.substring(key.lastIndexOf('/') + 1);
    }

    @Override
    public String toString() {
        return SCHEME + bucket + "/" + key;
    }
}
