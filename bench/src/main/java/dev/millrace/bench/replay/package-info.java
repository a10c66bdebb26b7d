/**
 * The driver that sends prepared, signed requests and scans the replies without parsing them fully. It uses little
 * processor time, which it may share with the server.
 */
package dev.millrace.bench.replay;
