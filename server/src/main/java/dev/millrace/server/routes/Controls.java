package dev.millrace.server.routes;

import dev.millrace.delivery.scheduling.Dispatcher;

/** What the routes for tests act on, for a caller in the same process. */
public record Controls(ClockRoute clock, FaultsRoute faults, Dispatcher deliveries) {}
