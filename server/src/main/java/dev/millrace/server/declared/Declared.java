package dev.millrace.server.declared;

import dev.millrace.wire.AwsException;
import dev.millrace.wire.Caller;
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
import software.amazon.awssdk.services.glue.model.TableInput;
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

    SdkPojo request();

    boolean exists(Apis apis, Caller caller);

    default void create(Apis apis, Caller caller) {
        apis.call(caller, request());
    }

    static Declared registry(String name) {
        return new Named(
                "the registry '" + name + "'",
                GetRegistryRequest.builder()
                        .registryId(id -> id.registryName(name))
                        .build(),
                CreateRegistryRequest.builder().registryName(name).build());
    }

    static Declared schema(String registry, CreateSchemaRequest request) {
        return new Named(
                "the schema '" + request.schemaName() + "'",
                GetSchemaRequest.builder()
                        .schemaId(id -> id.registryName(registry).schemaName(request.schemaName()))
                        .build(),
                request);
    }

    static Declared database(String name) {
        return new Named(
                "the database '" + name + "'",
                GetDatabaseRequest.builder().name(name).build(),
                CreateDatabaseRequest.builder()
                        .databaseInput(database -> database.name(name))
                        .build());
    }

    static Declared table(String database, TableInput table) {
        return new Named(
                "the table '" + database + "." + table.name() + "'",
                GetTableRequest.builder()
                        .databaseName(database)
                        .name(table.name())
                        .build(),
                CreateTableRequest.builder()
                        .databaseName(database)
                        .tableInput(table)
                        .build());
    }

    static Declared firehose(CreateDeliveryStreamRequest request) {
        String name = request.deliveryStreamName();
        return new Named(
                "the Firehose stream '" + name + "'",
                DescribeDeliveryStreamRequest.builder().deliveryStreamName(name).build(),
                request);
    }

    /** One that a single call finds by its name. */
    record Named(String title, SdkPojo lookup, SdkPojo request) implements Declared {
        @Override
        public boolean exists(Apis apis, Caller caller) {
            return apis.finds(caller, lookup);
        }
    }

    record Stream(CreateStreamRequest request, int retentionHours) implements Declared {
        @Override
        public String title() {
            return "the stream '" + request.streamName() + "'";
        }

        @Override
        public boolean exists(Apis apis, Caller caller) {
            return apis.finds(
                    caller,
                    DescribeStreamSummaryRequest.builder()
                            .streamName(request.streamName())
                            .build());
        }

        @Override
        public void create(Apis apis, Caller caller) {
            apis.kinesis().createAtOnce(caller, request, retentionHours);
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
                ListChannelsResponse page = (ListChannelsResponse) apis.call(
                        caller, ListChannelsRequest.builder().nextToken(token).build());
                if (page.channelSummaries().stream()
                        .anyMatch(channel -> channel.channelName().equals(request.channelName()))) {
                    return true;
                }
                token = page.nextToken();
            } while (token != null);
            return false;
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
            SdkPojo lookup = ListEventSourceMappingsRequest.builder()
                    .eventSourceArn(request.eventSourceArn())
                    .functionName(request.functionName())
                    .build();
            return !((ListEventSourceMappingsResponse) apis.call(caller, lookup))
                    .eventSourceMappings()
                    .isEmpty();
        }
    }
}
