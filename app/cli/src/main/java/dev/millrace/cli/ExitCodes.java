package dev.millrace.cli;

/** The exit codes beyond picocli's own. */
public final class ExitCodes {
    /** The command has done its work, and found something wrong. */
    public static final int PROBLEM_FOUND = 3;

    private ExitCodes() {}
}
