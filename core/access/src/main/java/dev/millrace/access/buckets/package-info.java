/**
 * Adds permissions and encryption keys to the object store, which knows neither. {@code BucketAccess} gives each caller
 * or role a view of the buckets that checks its rights.
 */
package dev.millrace.access.buckets;
