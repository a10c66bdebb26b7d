/**
 * The types that all protocols and services share: who calls, what a call acts on, the permission that it needs, and
 * the error that it may get.
 */
package dev.millrace.wire;
