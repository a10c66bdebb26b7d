/** The OpenSearch, OpenSearch Serverless and Elasticsearch destinations, which index records through the Bulk API. */
package dev.millrace.firehose.destinations.search;
