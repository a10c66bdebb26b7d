package dev.millrace.glue.registry;

import dev.millrace.base.Arn;
import dev.millrace.base.Scope;
import dev.millrace.store.State;
import dev.millrace.store.Transaction;
import dev.millrace.store.ValueFormat;
import dev.millrace.store.Values;
import dev.millrace.wire.Caller;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;
import software.amazon.awssdk.services.glue.model.GetSchemaVersionRequest;
import software.amazon.awssdk.services.glue.model.SchemaReference;

/** The registries, schemas and versions of every account and region, in {@link State}. */
public final class Schemas {
    private final State state;
    private final Values<Registry> registries;
    private final Values<RegisteredSchema> schemas;
    private final Values<SchemaVersion> versions;

    public Schemas(State state) {
        this.state = state;
        registries = new Values<>(state, "registries/", new ValueFormat<>(Registry.class, 2));
        schemas = new Values<>(state, "schemas/", new ValueFormat<>(RegisteredSchema.class, 1));
        versions = new Values<>(state, "schema-versions/", new ValueFormat<>(SchemaVersion.class, 1));
    }

    /** Returns the latest version that is available. It may block. */
    public Optional<SchemaVersion> latest(SchemaArn arn) {
        state.catchUp();
        return schemas.get(arn.key())
                .flatMap(RegisteredSchema::latest)
                .flatMap(summary -> version(arn.registry().scope(), summary.id()));
    }

    /** Finds a version by its id. It may block. */
    public Optional<SchemaVersion> version(Scope scope, UUID id) {
        return versions.get(scope.key() + id).or(() -> {
            state.catchUp();
            return versions.get(scope.key() + id);
        });
    }

    /** Returns the version that a table of the Data Catalog refers to, or throws Glue's error. It may block. */
    public SchemaVersion referredTo(Scope scope, SchemaReference reference) {
        GetSchemaVersionRequest.Builder request = GetSchemaVersionRequest.builder();
        if (reference.schemaVersionId() != null) {
            request.schemaVersionId(reference.schemaVersionId());
        } else {
            request.schemaId(reference.schemaId())
                    .schemaVersionNumber(number -> number.versionNumber(reference.schemaVersionNumber())
                            .latestVersion(reference.schemaVersionNumber() == null));
        }
        VersionRef version = VersionRef.of(this, new Caller(scope), request.build());
        if (!version.arn().scope().equals(scope)) {
            throw GlueErrors.invalidInput("The table refers to another account's schema.");
        }
        return transact(view -> version.find(view).version());
    }

    /** Returns the tags of a registry or a schema in this node's view, without blocking. */
    public Optional<Map<String, String>> findTags(Arn arn) {
        String[] path = arn.resource().split("/", 3);
        if (path[0].equals("registry") && path.length == 2) {
            return registries.get(new RegistryArn(arn.scope(), path[1]).key()).map(Registry::tags);
        }
        return path[0].equals("schema") && path.length == 3
                ? schemas.get(SchemaArn.of(arn).key()).map(RegisteredSchema::tags)
                : Optional.empty();
    }

    /** Finds a version's schema in this node's view, without blocking. */
    Optional<SchemaArn> schemaOf(Scope scope, UUID version) {
        return versions.get(scope.key() + version).map(SchemaVersion::schema);
    }

    /** Runs a call in one transaction. The call runs again if something that it read has changed. */
    <R> R transact(Function<View, R> call) {
        return state.transact(transaction -> call.apply(new View(transaction)));
    }

    final class View {
        private final Transaction transaction;

        private View(Transaction transaction) {
            this.transaction = transaction;
        }

        Optional<Registry> find(RegistryArn arn) {
            return registries.read(arn.key(), transaction);
        }

        Optional<RegisteredSchema> find(SchemaArn arn) {
            return schemas.read(arn.key(), transaction);
        }

        Registry require(RegistryArn arn) {
            return find(arn).orElseThrow(arn::notFound);
        }

        RegisteredSchema require(SchemaArn arn) {
            return find(arn).orElseThrow(arn::notFound);
        }

        SchemaVersion require(Scope scope, UUID id) {
            return versions.read(scope.key() + id, transaction)
                    .orElseThrow(() -> GlueErrors.notFound("Schema is not found"));
        }

        Stream<Registry> registriesOf(Scope scope) {
            return registries.all(scope.key());
        }

        Stream<RegisteredSchema> schemasOf(Scope scope) {
            return schemas.all(scope.key());
        }

        Stream<RegisteredSchema> schemasOf(RegistryArn registry) {
            return schemas.all(registry.key() + "/");
        }

        int countVersions(Scope scope) {
            return versions.keys(scope.key()).size();
        }

        void put(Registry registry) {
            registries.put(registry.arn().key(), registry, transaction);
        }

        void put(RegisteredSchema schema) {
            schemas.put(schema.arn().key(), schema, transaction);
        }

        void put(SchemaVersion version) {
            versions.put(version.schema().registry().scope().key() + version.id(), version, transaction);
        }

        void delete(RegistryArn registry) {
            require(registry);
            schemasOf(registry).forEach(schema -> delete(schema.arn()));
            registries.delete(registry.key(), transaction);
        }

        void delete(SchemaArn schema) {
            require(schema)
                    .versions()
                    .forEach(
                            summary -> versions.delete(schema.registry().scope().key() + summary.id(), transaction));
            schemas.delete(schema.key(), transaction);
        }
    }
}
