/**
 * The file operations that durable data depends on. They are behind the {@code Disk} interface, so that tests can fail,
 * tear and drop writes.
 */
package dev.millrace.base.disk;
