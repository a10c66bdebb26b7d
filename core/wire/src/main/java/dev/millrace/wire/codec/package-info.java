/**
 * Reads and writes documents in JSON and CBOR through one streaming API, {@code Input} and {@code Output}, without
 * building a tree.
 */
package dev.millrace.wire.codec;
