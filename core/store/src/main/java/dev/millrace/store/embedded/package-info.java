/**
 * The store of a single node. {@code EmbeddedStore} locks a data directory and combines the segment logs with the
 * SQLite state. {@code Inspection} checks such a directory offline.
 */
package dev.millrace.store.embedded;
