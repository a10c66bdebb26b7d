package dev.millrace.streams.faults;

import dev.millrace.streams.naming.DataPlane;
import dev.millrace.streams.naming.KinesisErrors;
import dev.millrace.streams.naming.StreamResource;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Resource;
import org.jspecify.annotations.Nullable;

/** The errors that Kinesis gives for injected faults. */
public final class KinesisFaults implements Faults.FaultTarget {
    @Override
    public String service() {
        return FaultRule.KINESIS;
    }

    @Override
    public @Nullable String streamOf(Resource resource) {
        return resource instanceof StreamResource owned ? owned.stream().name() : null;
    }

    @Override
    public AwsException throttled(String operation, Resource resource) {
        AwsException callRate = KinesisErrors.callRateExceeded(resource);
        return DataPlane.OPERATIONS.contains(operation) && !operation.equals("SubscribeToShard")
                ? KinesisErrors.throughputExceeded(callRate.getMessage())
                : callRate;
    }

    @Override
    public AwsException failed() {
        return KinesisErrors.internalFailure();
    }
}
