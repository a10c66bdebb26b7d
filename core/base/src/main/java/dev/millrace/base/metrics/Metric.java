package dev.millrace.base.metrics;

/** A name at the Prometheus route. Names and labels are public, and every use of one name has the same labels. */
public record Metric(String name, String help) {}
