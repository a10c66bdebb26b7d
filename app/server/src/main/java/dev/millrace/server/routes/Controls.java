package dev.millrace.server.routes;

/** What the routes for tests act on, for a caller in the same process. */
public record Controls(ClockRoute clock, FaultsRoute faults, FlushRoute flush) {}
