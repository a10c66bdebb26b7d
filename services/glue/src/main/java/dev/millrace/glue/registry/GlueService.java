package dev.millrace.glue.registry;

import dev.millrace.access.Access;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Tagged;
import dev.millrace.wire.model.Constraints;
import dev.millrace.wire.rpc.Service;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;

/** Creates Glue's API with the operations of the Schema Registry. The Data Catalog adds its own. */
public final class GlueService {
    private GlueService() {}

    /** The handlers run on {@code workers}, where they may block. {@code others} knows the ARNs that are not the registry's. */
    public static Service operations(
            Schemas schemas,
            Access access,
            InstantSource clock,
            Executor workers,
            BiFunction<Caller, String, Optional<Tagged>> others) {
        Service api = new Service(
                new Service.Definition(
                        "AWSGlue",
                        "glue",
                        Constraints.load(GlueService.class, "constraints.tsv"),
                        List.of(),
                        GlueErrors.newTranslator()),
                workers);
        VersionCalls versions = new VersionCalls(schemas, clock);
        versions.route(api);
        new RegistryCalls(schemas, access, clock).route(api);
        new SchemaCalls(schemas, versions, clock).route(api);
        new TagCalls(schemas, others).route(api);
        return api;
    }
}
