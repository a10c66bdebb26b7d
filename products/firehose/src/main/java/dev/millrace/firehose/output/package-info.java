/** What a Firehose stream writes to its bucket: the keys and headers of objects, and the lines of the error output. */
package dev.millrace.firehose.output;
