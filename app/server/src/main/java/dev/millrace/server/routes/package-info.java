/**
 * The front of the HTTP port: the guard against browsers, the choice of protocol for a request, and the handlers of the
 * health, flush, clock and fault routes.
 */
package dev.millrace.server.routes;
