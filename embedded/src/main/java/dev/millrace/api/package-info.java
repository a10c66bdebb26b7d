/**
 * Runs Millrace inside a test or a program. {@link dev.millrace.api.Millrace} is a running server, and {@link
 * dev.millrace.api.MillraceExtension} gives one to JUnit tests. The public types of this package are stable across releases.
 */
package dev.millrace.api;
