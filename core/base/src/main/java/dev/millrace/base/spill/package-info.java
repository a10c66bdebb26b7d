/**
 * Scratch files for data that does not fit in the heap and can be produced again. They are encrypted under a key that
 * exists only in memory.
 */
package dev.millrace.base.spill;
