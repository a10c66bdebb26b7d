package dev.millrace.glue.registry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.base.Digests;
import dev.millrace.base.Scope;
import dev.millrace.glue.registry.RegisteredSchema.VersionSummary;
import dev.millrace.store.State;
import dev.millrace.store.VolatileState;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.glue.model.Compatibility;
import software.amazon.awssdk.services.glue.model.DataFormat;
import software.amazon.awssdk.services.glue.model.GetSchemaByDefinitionRequest;
import software.amazon.awssdk.services.glue.model.SchemaVersionStatus;

class SchemasTest {
    @Test
    void aRegistryThatWasNeverUpdatedLastChangedWhenItWasCreated() {
        RegistryArn arn = new RegistryArn(new Scope("000000000000", "us-east-1"), "web");
        byte[] stored = """
                \2{"arn":{"scope":{"account":"000000000000","region":"us-east-1"},"name":"web"},\
                "description":"ours","tags":{"team":"web"},"createdMillis":7}""".getBytes(UTF_8);
        State state = new VolatileState();
        state.transact(transaction -> transaction.put("registries/" + arn.key(), stored));

        Registry registry = new Schemas(state).transact(view -> view.require(arn));

        assertThat(registry).isEqualTo(new Registry(arn, "ours", Map.of("team", "web"), 7, null));
        assertThat(registry.changedMillis()).isEqualTo(7);
    }

    @Test
    void aProtobufDefinitionThatWasStoredUnparsedIsStillFoundAndCanBeLeftBehind() {
        SchemaArn arn = new SchemaArn(new RegistryArn(new Scope("000000000000", "us-east-1"), "web"), "old");
        String text = "not Protobuf";
        VersionSummary summary =
                new VersionSummary(UUID.randomUUID(), 1, SchemaVersionStatus.AVAILABLE, Digests.sha256Hex(text), 0);
        RegisteredSchema stored = new RegisteredSchema(
                arn,
                DataFormat.PROTOBUF,
                new RegisteredSchema.Rules(Compatibility.BACKWARD, 1, null, 0),
                Map.of(),
                0,
                List.of(summary));
        Schemas schemas = new Schemas(new VolatileState());
        schemas.transact(view -> {
            view.put(new Registry(arn.registry(), null, Map.of(), 0, null));
            view.put(stored);
            view.put(new SchemaVersion(summary.id(), arn, 1, DataFormat.PROTOBUF, text, List.of()));
            return stored;
        });
        VersionCalls versions = new VersionCalls(schemas, InstantSource.fixed(Instant.EPOCH));
        BiFunction<RegisteredSchema, String, VersionSummary> register =
                (schema, definition) -> schemas.transact(view -> versions.add(view, schema, definition));

        assertThat(versions.getByDefinition(
                                arn,
                                GetSchemaByDefinitionRequest.builder()
                                        .schemaDefinition(text)
                                        .build())
                        .schemaVersionId())
                .isEqualTo(summary.id().toString());
        assertThat(register.apply(stored, text)).isEqualTo(summary);
        assertThatThrownBy(() -> register.apply(stored, "message A {}"))
                .hasMessageContaining("An earlier version of the schema is invalid");
        RegisteredSchema unchecked = stored.with(new RegisteredSchema.Rules(Compatibility.NONE, 1, null, 0));
        assertThat(register.apply(unchecked, "message A {}").available()).isTrue();
    }
}
