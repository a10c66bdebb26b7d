package dev.millrace.firehose.model;

/** The settings of each type of source. Direct PUT has none that the server acts on. */
public final class SourceSettings {
    private SourceSettings() {}

    public record Kinesis(String kinesisStreamArn, String roleArn) {}

    public record Topic(String mskClusterArn, String topicName, Authentication authenticationConfiguration) {}

    public record Authentication(String roleArn) {}
}
