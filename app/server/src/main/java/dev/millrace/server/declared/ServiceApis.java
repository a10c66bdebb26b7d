package dev.millrace.server.declared;

import com.fasterxml.jackson.core.JsonPointer;
import dev.millrace.streams.KinesisService;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Caller;
import dev.millrace.wire.rpc.Service;
import java.util.List;
import java.util.Optional;
import software.amazon.awssdk.core.SdkPojo;
import software.amazon.awssdk.services.firehose.model.FirehoseRequest;
import software.amazon.awssdk.services.firehose.model.UpdateDestinationRequest;
import software.amazon.awssdk.services.glue.model.GlueRequest;
import software.amazon.awssdk.services.lambda.model.LambdaRequest;

/** The services in which things can be declared. */
public record ServiceApis(
        KinesisService kinesis, Service glue, Service firehose, Service lambda, DestinationUpdater destinations) {
    /**
     * UpdateDestination, but it first resets some members of the destination to their defaults, which the API cannot
     * do.
     */
    public interface DestinationUpdater {
        void update(Caller caller, UpdateDestinationRequest request, List<JsonPointer> reset);
    }

    SdkPojo call(Caller caller, SdkPojo request) {
        return serviceOf(request).call(caller, operationOf(request), request);
    }

    /** Throws what {@link #call} would for a member that breaks a constraint. */
    void check(SdkPojo request) {
        serviceOf(request).check(operationOf(request), request);
    }

    <T> Optional<T> find(Caller caller, SdkPojo lookup, Class<T> reply) {
        try {
            return Optional.of(reply.cast(call(caller, lookup)));
        } catch (AwsException e) {
            if (e.type().endsWith("NotFoundException")) {
                return Optional.empty();
            }
            throw e;
        }
    }

    /** The SDK's class of a request names its service and its operation. */
    private static String operationOf(SdkPojo request) {
        return request.getClass().getSimpleName().replaceFirst("Request$", "");
    }

    private Service serviceOf(SdkPojo request) {
        if (request instanceof GlueRequest) {
            return glue;
        }
        if (request instanceof FirehoseRequest) {
            return firehose;
        }
        return request instanceof LambdaRequest ? lambda : kinesis.operations();
    }
}
