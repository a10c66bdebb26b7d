/**
 * Buckets on AWS's S3 or on a compatible service, through the AWS SDK. This is a client. The server side of the S3 API is
 * in {@code dev.millrace.s3}.
 */
package dev.millrace.objects.s3;
