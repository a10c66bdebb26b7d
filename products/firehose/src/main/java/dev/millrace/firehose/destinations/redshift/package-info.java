/** The Redshift destination. It stages objects in S3, and loads them with COPY into Redshift or into PostgreSQL. */
package dev.millrace.firehose.destinations.redshift;
