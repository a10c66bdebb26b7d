package dev.millrace.lake.buckets;

import java.net.URI;

/** An S3 service. */
public record S3Settings(URI endpoint, String region) {}
