/**
 * The commands that start no server: {@code put}, {@code tail}, {@code status} and {@code cost}. Each parses its
 * options and prints its result, and leaves the calls to {@code cli.client}.
 */
package dev.millrace.cli;
