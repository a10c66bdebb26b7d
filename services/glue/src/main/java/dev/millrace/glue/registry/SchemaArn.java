package dev.millrace.glue.registry;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.base.Arn;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Resource;
import software.amazon.awssdk.core.SdkRequest;
import software.amazon.awssdk.services.glue.model.SchemaId;

/** The name of a schema, whatever its version. */
public record SchemaArn(RegistryArn registry, String name) implements Resource {
    /** The ARN's resource must be {@code schema/REGISTRY/NAME}. */
    public static SchemaArn of(Arn arn) {
        String[] parts = arn.resource().split("/", 3);
        return new SchemaArn(new RegistryArn(arn.scope(), parts[1]), parts[2]);
    }

    /** Reads the request's SchemaId. */
    static SchemaArn of(Caller caller, SdkRequest request) {
        SchemaId id = request.getValueForField("SchemaId", SchemaId.class).orElseThrow();
        requireOneForm(id);
        if (id.schemaArn() != null) {
            return parse(caller, id.schemaArn());
        }
        return new SchemaArn(
                new RegistryArn(caller.scope(), requireNonNullElse(id.registryName(), RegistryArn.DEFAULT_NAME)),
                id.schemaName());
    }

    /** Throws Glue's error unless the id has an ARN or names, and not both. */
    public static void requireOneForm(SchemaId id) {
        if (id.schemaArn() == null ? id.schemaName() == null : id.schemaName() != null || id.registryName() != null) {
            throw GlueErrors.invalidInput("Either SchemaArn or SchemaName and RegistryName has to be provided.");
        }
    }

    static SchemaArn parse(Caller caller, String text) {
        return of(RegistryArn.parseInRegion(caller, text, "schema/[^/]+/[^/]+"));
    }

    String key() {
        return registry.key() + "/" + name;
    }

    AwsException notFound() {
        return GlueErrors.notFound("Schema is not found. " + described());
    }

    AwsException versionNotFound(String which) {
        return GlueErrors.notFound("Schema version is not found. " + described() + which);
    }

    private String described() {
        return "RegistryName: " + registry.name() + ", SchemaName: " + name + ", SchemaArn: null";
    }

    @Override
    public Arn arn() {
        return new Arn("glue", registry.scope(), "schema/" + registry.name() + "/" + name);
    }

    @Override
    public String toString() {
        return arn().toString();
    }
}
