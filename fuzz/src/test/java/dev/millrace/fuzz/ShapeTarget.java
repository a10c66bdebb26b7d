package dev.millrace.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.wire.model.Constraints;
import dev.millrace.wire.model.ShapeReader;
import dev.millrace.wire.model.ShapeType;
import dev.millrace.wire.model.Shapes;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.core.SdkField;
import software.amazon.awssdk.core.SdkPojo;
import software.amazon.awssdk.core.traits.ListTrait;
import software.amazon.awssdk.core.traits.MapTrait;
import software.amazon.awssdk.services.dynamodb.model.PutItemRequest;
import software.amazon.awssdk.services.firehose.model.ExtendedS3DestinationConfiguration;
import software.amazon.awssdk.services.firehose.model.OrcSerDe;
import software.amazon.awssdk.services.firehose.model.RedshiftDestinationConfiguration;
import software.amazon.awssdk.services.firehose.model.SnowflakeDestinationConfiguration;
import software.amazon.awssdk.services.glue.model.CreateSchemaRequest;
import software.amazon.awssdk.services.glue.model.StorageDescriptor;
import software.amazon.awssdk.services.kinesis.model.CreateChannelRequest;
import software.amazon.awssdk.services.kinesis.model.CreateStreamRequest;
import software.amazon.awssdk.services.kinesis.model.ListShardsRequest;
import software.amazon.awssdk.services.kinesis.model.SubscribeToShardRequest;
import software.amazon.awssdk.services.lambda.model.CreateEventSourceMappingRequest;
import software.amazon.awssdk.utils.builder.SdkBuilder;

/** The control plane's requests. Constraints refuse a request but never change it, and it survives being stored. */
final class ShapeTarget implements Target {
    private static final int SEED_DEPTH = 3;
    // JSON's times are doubles, which have no room for the milliseconds of a time so far away.
    private static final Pattern FAR_TIME = Pattern.compile("\\d{13}\\.\\d{3}");

    private final Constraints kinesis = Body.constraintsOf("streams");
    private final Constraints firehose = Body.constraintsOf("firehose/model");
    private final Constraints lambda = Body.constraintsOf("triggers");
    private final Constraints glue = Body.constraintsOf("glue/registry");
    private final Constraints leases = Body.constraintsOf("companions/leases");

    private final List<Operation<?, ?>> operations = List.of(
            new Operation<>(CreateStreamRequest::builder, kinesis),
            new Operation<>(ListShardsRequest::builder, kinesis),
            new Operation<>(SubscribeToShardRequest::builder, kinesis),
            new Operation<>(CreateChannelRequest::builder, kinesis),
            new Operation<>(ExtendedS3DestinationConfiguration::builder, firehose),
            new Operation<>(RedshiftDestinationConfiguration::builder, firehose),
            new Operation<>(SnowflakeDestinationConfiguration::builder, firehose),
            new Operation<>(OrcSerDe::builder, firehose),
            new Operation<>(CreateEventSourceMappingRequest::builder, lambda),
            new Operation<>(CreateSchemaRequest::builder, glue),
            new Operation<>(StorageDescriptor::builder, glue),
            new Operation<>(PutItemRequest::builder, leases));

    private record Operation<Q extends SdkPojo, B extends SdkPojo & SdkBuilder<?, Q>>(
            Supplier<B> builders, Constraints constraints) {
        boolean accepts(Body body) {
            Optional<Q> request = body.decode(ShapeReader.decoder(builders, Constraints.NONE));
            body.decode(ShapeReader.decoder(builders, constraints))
                    .ifPresent(checked -> assertThat(request).contains(checked));
            request.ifPresent(read -> {
                String stored = Shapes.toJson(read);
                Q restored = Shapes.fromJson(stored, builders);
                if (!FAR_TIME.matcher(stored).find()) {
                    assertThat(restored).isEqualTo(read);
                }
            });
            return request.isPresent();
        }
    }

    @Override
    public boolean accepts(byte[] input) {
        Body body = Body.of(input);
        return operations.get(body.operation() % operations.size()).accepts(body);
    }

    @Override
    public List<byte[]> seeds() {
        return Body.seeds(operations.stream()
                .map(operation -> filled(operation.builders().get(), SEED_DEPTH))
                .toList());
    }

    private static SdkPojo filled(SdkPojo builder, int depth) {
        if (depth > 0) {
            builder.sdkFields().forEach(field -> field.set(builder, sample(field, depth)));
        }
        return (SdkPojo) ((SdkBuilder<?, ?>) builder).build();
    }

    private static Object sample(SdkField<?> field, int depth) {
        return switch (ShapeType.of(field)) {
            case STRING ->
                field.memberName() != null && field.memberName().endsWith("ARN")
                        ? "arn:aws:kinesis:r:000000000000:stream/s"
                        : "a";
            case INTEGER -> 1;
            case LONG -> 1L;
            case DOUBLE -> 0.5;
            case BOOLEAN -> true;
            case TIMESTAMP -> Instant.ofEpochMilli(1_700_000_000_500L);
            case BLOB -> SdkBytes.fromUtf8String("blob");
            case LIST -> List.of(sample(field.getRequiredTrait(ListTrait.class).memberFieldInfo(), depth));
            case MAP ->
                Map.of("k", sample(field.getRequiredTrait(MapTrait.class).valueFieldInfo(), depth));
            case STRUCTURE -> filled(field.constructor().get(), depth - 1);
        };
    }

    @Override
    public String words() {
        return Words.JSON + Words.CBOR;
    }
}
