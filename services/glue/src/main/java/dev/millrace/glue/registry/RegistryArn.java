package dev.millrace.glue.registry;

import dev.millrace.base.Arn;
import dev.millrace.base.Scope;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Resource;
import software.amazon.awssdk.core.SdkRequest;
import software.amazon.awssdk.services.glue.model.RegistryId;

/** The name of a registry in its account and region. */
public record RegistryArn(Scope scope, String name) implements Resource {
    public static final String DEFAULT_NAME = "default-registry";

    /** Stands for all of the caller's registries, in calls that name none. */
    static RegistryArn all(Caller caller, SdkRequest request) {
        return new RegistryArn(caller.scope(), "*");
    }

    /** Reads the request's RegistryId. */
    static RegistryArn of(Caller caller, SdkRequest request) {
        RegistryId id = request.getValueForField("RegistryId", RegistryId.class).orElseThrow();
        if ((id.registryName() == null) == (id.registryArn() == null)) {
            throw GlueErrors.invalidInput(
                    "One of RegistryName or RegistryArn has to be provided, both cannot be provided.");
        }
        return id.registryArn() == null
                ? new RegistryArn(caller.scope(), id.registryName())
                : parse(caller, id.registryArn());
    }

    static RegistryArn parse(Caller caller, String text) {
        Arn arn = parseInRegion(caller, text, "registry/[^/]+");
        return new RegistryArn(arn.scope(), arn.resource().substring("registry/".length()));
    }

    static Arn parseInRegion(Caller caller, String text, String resourcePattern) {
        Arn arn;
        try {
            arn = Arn.parse(text);
        } catch (IllegalArgumentException e) {
            throw GlueErrors.invalidInput("Invalid ARN " + text + ". " + e.getMessage() + ".");
        }
        if (!arn.service().equals("glue")
                || !arn.resource().matches(resourcePattern)
                || !arn.scope().region().equals(caller.scope().region())) {
            throw GlueErrors.invalidInput(text + " is not the ARN of a "
                    + resourcePattern.split("/", 2)[0] + " in " + caller.scope().region() + ".");
        }
        return arn;
    }

    String key() {
        return scope.key() + name;
    }

    AwsException notFound() {
        return GlueErrors.notFound("Registry is not found. RegistryName: " + name + ", RegistryArn: null");
    }

    @Override
    public Arn arn() {
        return new Arn("glue", scope, "registry/" + name);
    }

    @Override
    public String toString() {
        return arn().toString();
    }
}
