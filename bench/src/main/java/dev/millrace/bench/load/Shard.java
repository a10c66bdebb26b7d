package dev.millrace.bench.load;

/** A shard and the stream that it belongs to. */
public record Shard(String stream, String id) {}
