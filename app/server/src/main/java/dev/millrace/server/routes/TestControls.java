package dev.millrace.server.routes;

/** What the routes for tests act on, for a caller in the same process. */
public record TestControls(ClockHandler clock, FaultsHandler faults, FlushHandler flush) {}
