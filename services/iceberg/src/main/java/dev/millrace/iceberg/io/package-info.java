/**
 * Iceberg's FileIO on the server's buckets, which are local or in an S3 service. All table data and metadata pass through it,
 * so the permissions and the encryption of buckets apply.
 */
package dev.millrace.iceberg.io;
