/**
 * The state of a single node in one SQLite database. The database is read into memory at start-up, and afterwards only
 * written.
 */
package dev.millrace.store.sqlite;
