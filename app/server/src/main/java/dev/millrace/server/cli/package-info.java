/**
 * The entry point, and the commands that run a server or open its files. Each setting comes from a flag, an environment
 * variable or the configuration file, in that order.
 */
package dev.millrace.server.cli;
