package dev.millrace.streams.naming;

import dev.millrace.wire.AwsException;
import dev.millrace.wire.Resource;

/** The errors that several operations share, in AWS's words. */
public final class KinesisErrors {
    public static final String THROUGHPUT_EXCEEDED = "ProvisionedThroughputExceededException";

    private KinesisErrors() {}

    public static AwsException invalidArgument(String message) {
        return AwsException.client("InvalidArgumentException", message);
    }

    public static AwsException notFound(String message) {
        return AwsException.client("ResourceNotFoundException", message);
    }

    public static AwsException inUse(String message) {
        return AwsException.client("ResourceInUseException", message);
    }

    public static AwsException limitExceeded(String message) {
        return AwsException.client("LimitExceededException", message);
    }

    public static AwsException streamNotFound(StreamArn stream) {
        return notFound("Stream " + stream.inAccount() + " not found.");
    }

    public static AwsException shardNotFound(StreamArn stream, String shardId) {
        return notFound("Shard " + shardId + " in stream " + stream.inAccount() + " does not exist");
    }

    public static AwsException throughputExceeded(String message) {
        return AwsException.client(THROUGHPUT_EXCEEDED, message);
    }

    public static AwsException callRateExceeded(Resource resource) {
        return limitExceeded(
                resource instanceof StreamResource owned
                        ? "Rate exceeded for stream " + owned.stream().inAccount() + "."
                        : "Rate exceeded for account " + resource.arn().scope().account() + ".");
    }

    public static AwsException internalFailure() {
        return AwsException.internalFailure("Internal Service Failure");
    }
}
