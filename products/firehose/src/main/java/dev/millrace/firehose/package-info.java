/**
 * Amazon Data Firehose. {@code FirehoseService} routes the API's operations, and {@code DestinationTypes} registers the
 * destinations. A stream's settings choose a source, processors and a destination for the delivery module's batch loop.
 */
package dev.millrace.firehose;
