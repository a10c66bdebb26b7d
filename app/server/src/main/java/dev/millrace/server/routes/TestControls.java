package dev.millrace.server.routes;

/** The handlers of the test routes, for a caller in the same process. */
public record TestControls(ClockHandler clock, FaultsHandler faults, FlushHandler flush) {}
