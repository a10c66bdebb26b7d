/**
 * Buckets as local directories. An object is written to a temporary file, synced, and renamed into place. Encrypted
 * objects get their keys through {@link dev.millrace.objects.local.ObjectEncryption}, which the access module implements.
 */
package dev.millrace.objects.local;
