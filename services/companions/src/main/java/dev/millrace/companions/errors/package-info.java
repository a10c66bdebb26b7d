/**
 * Turns failures into the errors of the companion services, and logs those that are not the caller's.
 */
package dev.millrace.companions.errors;
