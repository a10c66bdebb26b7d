/**
 * The web console and the cost route. {@code Console} registers the routes, the view classes build their JSON, and the
 * pages are static files in this package's resources.
 */
package dev.millrace.console;
