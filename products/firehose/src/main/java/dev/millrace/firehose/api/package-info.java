/** The control plane: the operations that create, describe, update, tag, encrypt and delete Firehose streams. */
package dev.millrace.firehose.api;
