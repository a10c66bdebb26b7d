package dev.millrace.glue.registry;

import dev.millrace.access.Access;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Tagged;
import dev.millrace.wire.model.Constraints;
import dev.millrace.wire.rpc.Operation;
import dev.millrace.wire.rpc.Service;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import software.amazon.awssdk.core.SdkRequest;
import software.amazon.awssdk.services.glue.model.CheckSchemaVersionValidityRequest;
import software.amazon.awssdk.services.glue.model.CreateRegistryRequest;
import software.amazon.awssdk.services.glue.model.CreateSchemaRequest;
import software.amazon.awssdk.services.glue.model.DeleteRegistryRequest;
import software.amazon.awssdk.services.glue.model.DeleteSchemaRequest;
import software.amazon.awssdk.services.glue.model.GetRegistryRequest;
import software.amazon.awssdk.services.glue.model.GetSchemaByDefinitionRequest;
import software.amazon.awssdk.services.glue.model.GetSchemaRequest;
import software.amazon.awssdk.services.glue.model.GetSchemaVersionRequest;
import software.amazon.awssdk.services.glue.model.GetTagsRequest;
import software.amazon.awssdk.services.glue.model.ListRegistriesRequest;
import software.amazon.awssdk.services.glue.model.ListSchemaVersionsRequest;
import software.amazon.awssdk.services.glue.model.ListSchemasRequest;
import software.amazon.awssdk.services.glue.model.PutSchemaVersionMetadataRequest;
import software.amazon.awssdk.services.glue.model.QuerySchemaVersionMetadataRequest;
import software.amazon.awssdk.services.glue.model.RegisterSchemaVersionRequest;
import software.amazon.awssdk.services.glue.model.RegistryId;
import software.amazon.awssdk.services.glue.model.SchemaId;
import software.amazon.awssdk.services.glue.model.TagResourceRequest;
import software.amazon.awssdk.services.glue.model.UntagResourceRequest;
import software.amazon.awssdk.services.glue.model.UpdateRegistryRequest;
import software.amazon.awssdk.services.glue.model.UpdateSchemaRequest;

/** The Glue Schema Registry: the route to each operation. */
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
        RegistryCalls registries = new RegistryCalls(schemas, access, clock);
        api.query(
                        "CreateRegistry",
                        CreateRegistryRequest::builder,
                        (caller, request) -> new RegistryArn(caller.scope(), request.registryName()),
                        registries::create)
                .needs(Operation.Needs.andToTag("glue:TagResource"));
        api.query("GetRegistry", GetRegistryRequest::builder, GlueService::registry, registries::get);
        api.query(
                "ListRegistries",
                ListRegistriesRequest::builder,
                (caller, request) -> RegistryArn.all(caller),
                registries::list);
        api.query("UpdateRegistry", UpdateRegistryRequest::builder, GlueService::registry, registries::update);
        api.queryBy("DeleteRegistry", DeleteRegistryRequest::builder, GlueService::registry, registries::delete);

        TagCalls tags = new TagCalls(schemas, others);
        api.query("GetTags", GetTagsRequest::builder, tags::locate, TagCalls::get);
        api.query("TagResource", TagResourceRequest::builder, tags::locate, TagCalls::add);
        api.query("UntagResource", UntagResourceRequest::builder, tags::locate, TagCalls::remove);

        BiFunction<Caller, SdkRequest, VersionRef> version =
                (caller, request) -> VersionRef.of(schemas, caller, request);
        VersionCalls versions = new VersionCalls(schemas, clock);
        api.query(
                "RegisterSchemaVersion",
                RegisterSchemaVersionRequest::builder,
                GlueService::schema,
                versions::register);
        api.query(
                "GetSchemaByDefinition",
                GetSchemaByDefinitionRequest::builder,
                GlueService::schema,
                versions::getByDefinition);
        api.query(
                "CheckSchemaVersionValidity",
                CheckSchemaVersionValidityRequest::builder,
                (caller, request) -> RegistryArn.all(caller),
                versions::checkValidity);
        api.query("GetSchemaVersion", GetSchemaVersionRequest::builder, version, versions::get);
        api.query("ListSchemaVersions", ListSchemaVersionsRequest::builder, GlueService::schema, versions::list);

        SchemaCalls schemaCalls = new SchemaCalls(schemas, versions, clock);
        api.query("CreateSchema", CreateSchemaRequest::builder, SchemaCalls::locateNew, schemaCalls::create)
                .needs(Operation.Needs.andToTag("glue:TagResource"));
        api.query("GetSchema", GetSchemaRequest::builder, GlueService::schema, schemaCalls::get);
        api.query("ListSchemas", ListSchemasRequest::builder, SchemaCalls::locateListed, schemaCalls::list);
        api.query("UpdateSchema", UpdateSchemaRequest::builder, GlueService::schema, schemaCalls::update);
        api.query("DeleteSchema", DeleteSchemaRequest::builder, GlueService::schema, schemaCalls::delete);

        MetadataCalls metadata = new MetadataCalls(schemas, clock);
        api.query("PutSchemaVersionMetadata", PutSchemaVersionMetadataRequest::builder, version, metadata::put);
        api.query("QuerySchemaVersionMetadata", QuerySchemaVersionMetadataRequest::builder, version, metadata::query);
        return api;
    }

    private static RegistryArn registry(Caller caller, SdkRequest request) {
        return RegistryArn.of(
                caller, request.getValueForField("RegistryId", RegistryId.class).orElseThrow());
    }

    private static SchemaArn schema(Caller caller, SdkRequest request) {
        return SchemaArn.of(
                caller, request.getValueForField("SchemaId", SchemaId.class).orElseThrow());
    }
}
