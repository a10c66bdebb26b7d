/**
 * On-failure destinations, and the reports that they get about records that a trigger has given up.
 * The consumer loop decides when records are given up.
 */
package dev.millrace.triggers.failures;
