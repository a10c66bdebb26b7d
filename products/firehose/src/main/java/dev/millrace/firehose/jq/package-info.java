/** Runs the jq 1.6 programs of metadata extraction. They run in child processes, which limit their time and memory. */
package dev.millrace.firehose.jq;
