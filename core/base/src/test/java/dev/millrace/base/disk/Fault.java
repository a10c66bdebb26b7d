package dev.millrace.base.disk;

/** What can strike a {@link SimulatedDisk}. The call that is struck throws, with none, part or all of its work done. */
public enum Fault {
    /** Only this call fails. */
    IO_ERROR,
    /** The process ends. The page cache keeps what was not synced. */
    KILL,
    /** The machine stops. What was not synced is kept, dropped or garbled. */
    POWER_LOSS
}
