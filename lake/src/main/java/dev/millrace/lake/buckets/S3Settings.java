package dev.millrace.lake.buckets;

import java.net.URI;

/** An S3 service. Its credentials come from the AWS SDK's variables or profile, and never from instance metadata. */
public record S3Settings(URI endpoint, String region) {}
