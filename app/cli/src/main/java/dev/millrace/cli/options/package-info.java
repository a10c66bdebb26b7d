/**
 * Parses option values and YAML files for every command. Errors name their flag, variable or line, and
 * {@code ConfigErrors} collects them so that one run reports them all.
 */
package dev.millrace.cli.options;
