/**
 * Encryption at rest. Master keys live in a local keyring or at a KMS endpoint, and wrap the data keys that encrypt
 * records and objects. Services use it through {@code EncryptingStore} and {@code Envelopes}.
 */
package dev.millrace.access.keys;
