package dev.millrace.server.declared;

import dev.millrace.wire.AwsException;
import dev.millrace.wire.Caller;
import dev.millrace.wire.rpc.Service;
import software.amazon.awssdk.core.SdkPojo;
import software.amazon.awssdk.services.firehose.model.CreateDeliveryStreamRequest;
import software.amazon.awssdk.services.firehose.model.DescribeDeliveryStreamRequest;
import software.amazon.awssdk.services.glue.model.CreateDatabaseRequest;
import software.amazon.awssdk.services.glue.model.CreateRegistryRequest;
import software.amazon.awssdk.services.glue.model.CreateSchemaRequest;
import software.amazon.awssdk.services.glue.model.CreateTableRequest;
import software.amazon.awssdk.services.glue.model.GetDatabaseRequest;
import software.amazon.awssdk.services.glue.model.GetRegistryRequest;
import software.amazon.awssdk.services.glue.model.GetSchemaRequest;
import software.amazon.awssdk.services.glue.model.GetTableRequest;
import software.amazon.awssdk.services.kinesis.model.CreateChannelRequest;
import software.amazon.awssdk.services.kinesis.model.CreateStreamRequest;
import software.amazon.awssdk.services.kinesis.model.DescribeStreamSummaryRequest;
import software.amazon.awssdk.services.kinesis.model.ListChannelsRequest;
import software.amazon.awssdk.services.kinesis.model.ListChannelsResponse;
import software.amazon.awssdk.services.lambda.model.CreateEventSourceMappingRequest;
import software.amazon.awssdk.services.lambda.model.ListEventSourceMappingsRequest;
import software.amazon.awssdk.services.lambda.model.ListEventSourceMappingsResponse;

/** Something that must exist, and the request that creates it. Its methods fail with the {@link AwsException} that a client would get. */
public sealed interface Declared {
    /** Returns words such as "the stream 'orders'". */
    String title();

    boolean exists(Apis apis, Caller caller);

    void create(Apis apis, Caller caller);

    record Stream(CreateStreamRequest request, int retentionHours) implements Declared {
        @Override
        public String title() {
            return "the stream '" + request.streamName() + "'";
        }

        @Override
        public boolean exists(Apis apis, Caller caller) {
            return finds(
                    apis.kinesis().operations(),
                    caller,
                    "DescribeStreamSummary",
                    DescribeStreamSummaryRequest.builder()
                            .streamName(request.streamName())
                            .build());
        }

        @Override
        public void create(Apis apis, Caller caller) {
            apis.kinesis().createAtOnce(caller, request, retentionHours);
        }
    }

    record Registry(String name) implements Declared {
        @Override
        public String title() {
            return "the registry '" + name + "'";
        }

        @Override
        public boolean exists(Apis apis, Caller caller) {
            return finds(
                    apis.glue(),
                    caller,
                    "GetRegistry",
                    GetRegistryRequest.builder()
                            .registryId(id -> id.registryName(name))
                            .build());
        }

        @Override
        public void create(Apis apis, Caller caller) {
            apis.glue()
                    .call(
                            caller,
                            "CreateRegistry",
                            CreateRegistryRequest.builder().registryName(name).build());
        }
    }

    /** Its request names a registry by its name, or none. */
    record Schema(CreateSchemaRequest request) implements Declared {
        @Override
        public String title() {
            return "the schema '" + request.schemaName() + "'";
        }

        @Override
        public boolean exists(Apis apis, Caller caller) {
            String registry = request.registryId() == null
                    ? "default-registry"
                    : request.registryId().registryName();
            return finds(
                    apis.glue(),
                    caller,
                    "GetSchema",
                    GetSchemaRequest.builder()
                            .schemaId(id -> id.registryName(registry).schemaName(request.schemaName()))
                            .build());
        }

        @Override
        public void create(Apis apis, Caller caller) {
            apis.glue().call(caller, "CreateSchema", request);
        }
    }

    record Database(String name) implements Declared {
        @Override
        public String title() {
            return "the database '" + name + "'";
        }

        @Override
        public boolean exists(Apis apis, Caller caller) {
            return finds(
                    apis.glue(),
                    caller,
                    "GetDatabase",
                    GetDatabaseRequest.builder().name(name).build());
        }

        @Override
        public void create(Apis apis, Caller caller) {
            apis.glue()
                    .call(
                            caller,
                            "CreateDatabase",
                            CreateDatabaseRequest.builder()
                                    .databaseInput(database -> database.name(name))
                                    .build());
        }
    }

    record Table(CreateTableRequest request) implements Declared {
        @Override
        public String title() {
            return "the table '" + request.databaseName() + "."
                    + request.tableInput().name() + "'";
        }

        @Override
        public boolean exists(Apis apis, Caller caller) {
            return finds(
                    apis.glue(),
                    caller,
                    "GetTable",
                    GetTableRequest.builder()
                            .databaseName(request.databaseName())
                            .name(request.tableInput().name())
                            .build());
        }

        @Override
        public void create(Apis apis, Caller caller) {
            apis.glue().call(caller, "CreateTable", request);
        }
    }

    record Channel(CreateChannelRequest request) implements Declared {
        @Override
        public String title() {
            return "the channel '" + request.channelName() + "'";
        }

        @Override
        public boolean exists(Apis apis, Caller caller) {
            String token = null;
            do {
                ListChannelsResponse page = (ListChannelsResponse) apis.kinesis()
                        .operations()
                        .call(
                                caller,
                                "ListChannels",
                                ListChannelsRequest.builder().nextToken(token).build());
                if (page.channelSummaries().stream()
                        .anyMatch(channel -> channel.channelName().equals(request.channelName()))) {
                    return true;
                }
                token = page.nextToken();
            } while (token != null);
            return false;
        }

        @Override
        public void create(Apis apis, Caller caller) {
            apis.kinesis().operations().call(caller, "CreateChannel", request);
        }
    }

    record Firehose(CreateDeliveryStreamRequest request) implements Declared {
        @Override
        public String title() {
            return "the Firehose stream '" + request.deliveryStreamName() + "'";
        }

        @Override
        public boolean exists(Apis apis, Caller caller) {
            return finds(
                    apis.firehose(),
                    caller,
                    "DescribeDeliveryStream",
                    DescribeDeliveryStreamRequest.builder()
                            .deliveryStreamName(request.deliveryStreamName())
                            .build());
        }

        @Override
        public void create(Apis apis, Caller caller) {
            apis.firehose().call(caller, "CreateDeliveryStream", request);
        }
    }

    /** A trigger has no name. It is known by its source and its function, so its request has both. */
    record Trigger(CreateEventSourceMappingRequest request) implements Declared {
        @Override
        public String title() {
            return "the trigger of '" + request.functionName() + "'";
        }

        @Override
        public boolean exists(Apis apis, Caller caller) {
            return !((ListEventSourceMappingsResponse) apis.lambda()
                            .call(
                                    caller,
                                    "ListEventSourceMappings",
                                    ListEventSourceMappingsRequest.builder()
                                            .eventSourceArn(request.eventSourceArn())
                                            .functionName(request.functionName())
                                            .build()))
                    .eventSourceMappings()
                    .isEmpty();
        }

        @Override
        public void create(Apis apis, Caller caller) {
            apis.lambda().call(caller, "CreateEventSourceMapping", request);
        }
    }

    private static boolean finds(Service service, Caller caller, String operation, SdkPojo request) {
        try {
            service.call(caller, operation, request);
            return true;
        } catch (AwsException e) {
            if (e.type().endsWith("NotFoundException")) {
                return false;
            }
            throw e;
        }
    }
}
