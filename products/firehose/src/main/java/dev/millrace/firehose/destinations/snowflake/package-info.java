/** The Snowflake destination. It appends rows through Snowpipe Streaming, whose offset tokens prevent duplicates. */
package dev.millrace.firehose.destinations.snowflake;
