/** The Splunk destination. It posts to the HTTP Event Collector, and polls for the indexers' acknowledgements. */
package dev.millrace.firehose.destinations.splunk;
