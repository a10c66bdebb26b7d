package dev.millrace.base.disk;

/** The calls that change a disk, and so the ones that a {@link Fault} can strike. */
public enum Call {
    WRITE,
    SYNC,
    TRUNCATE,
    CREATE,
    RENAME,
    DELETE,
    SYNC_DIRECTORY
}
