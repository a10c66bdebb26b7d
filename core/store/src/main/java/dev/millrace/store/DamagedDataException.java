package dev.millrace.store;

/** Acknowledged records cannot be read back as they were written. */
public final class DamagedDataException extends StoreException {
    private final long resumePosition;

    public DamagedDataException(String file, long offset, long resumePosition) {
        this("Stored data is damaged in " + file + " at offset " + offset, resumePosition);
    }

    public DamagedDataException(String message, long resumePosition) {
        super(message);
        this.resumePosition = resumePosition;
    }

    /** Returns the first position after the damage, for a reader who decides to go on without those records. */
    public long resumePosition() {
        return resumePosition;
    }
}
