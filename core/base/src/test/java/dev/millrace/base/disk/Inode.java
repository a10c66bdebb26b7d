package dev.millrace.base.disk;

import java.util.Random;

/** A file or directory of a {@link SimulatedDisk}, apart from its name. Guarded by the disk's lock. */
sealed interface Inode permits FileInode, DirectoryInode {
    /** Decides the fate of every change that is not durable, and forgets what was only in memory. */
    void losePower(Random random);
}
