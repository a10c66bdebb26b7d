/**
 * The S3 API over local buckets. {@code S3Protocol} authenticates a request, {@code S3Routes} picks its operation and checks
 * the caller's rights, and a handler runs it on a worker thread. Large bodies are streamed in both directions.
 */
package dev.millrace.s3;
