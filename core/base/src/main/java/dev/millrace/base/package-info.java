/**
 * Small utilities that every module may use: ARNs and scopes, thread pools, back-off, and the exception types that tell
 * a record's failure from a destination's. It depends on no other module.
 */
package dev.millrace.base;
