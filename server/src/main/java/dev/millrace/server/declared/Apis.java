package dev.millrace.server.declared;

import dev.millrace.streams.KinesisService;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Caller;
import dev.millrace.wire.rpc.Service;
import software.amazon.awssdk.core.SdkPojo;
import software.amazon.awssdk.services.firehose.model.FirehoseRequest;
import software.amazon.awssdk.services.glue.model.GlueRequest;
import software.amazon.awssdk.services.lambda.model.LambdaRequest;

/** The services in which things can be declared. */
public record Apis(KinesisService kinesis, Service glue, Service firehose, Service lambda) {
    /** The SDK's class of a request names its service and its operation. */
    SdkPojo call(Caller caller, SdkPojo request) {
        return serviceOf(request)
                .call(caller, request.getClass().getSimpleName().replaceFirst("Request$", ""), request);
    }

    boolean finds(Caller caller, SdkPojo lookup) {
        try {
            call(caller, lookup);
            return true;
        } catch (AwsException e) {
            if (e.type().endsWith("NotFoundException")) {
                return false;
            }
            throw e;
        }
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
