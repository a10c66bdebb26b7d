package dev.millrace.lake.schemas;

import dev.millrace.wire.Caller;
import dev.millrace.wire.Resource;
import java.time.InstantSource;
import java.util.Map;
import software.amazon.awssdk.services.glue.model.CreateRegistryRequest;
import software.amazon.awssdk.services.glue.model.CreateRegistryResponse;
import software.amazon.awssdk.services.glue.model.DeleteRegistryRequest;
import software.amazon.awssdk.services.glue.model.DeleteRegistryResponse;
import software.amazon.awssdk.services.glue.model.GetRegistryRequest;
import software.amazon.awssdk.services.glue.model.GetRegistryResponse;
import software.amazon.awssdk.services.glue.model.GetTagsRequest;
import software.amazon.awssdk.services.glue.model.GetTagsResponse;
import software.amazon.awssdk.services.glue.model.ListRegistriesRequest;
import software.amazon.awssdk.services.glue.model.ListRegistriesResponse;
import software.amazon.awssdk.services.glue.model.RegistryListItem;
import software.amazon.awssdk.services.glue.model.RegistryStatus;

/** The operations on registries, and GetTags. */
record RegistryCalls(Schemas schemas, InstantSource clock) {
    private static final int MAX_REGISTRIES = 100;

    CreateRegistryResponse create(RegistryArn arn, CreateRegistryRequest request) {
        return schemas.transact(view -> {
            if (view.find(arn).isPresent()) {
                throw GlueErrors.alreadyExists("Registry already exists. RegistryName: " + arn.name());
            }
            if (view.registriesOf(arn.scope()).count() >= MAX_REGISTRIES) {
                throw GlueErrors.tooMany("An account has at most " + MAX_REGISTRIES + " registries in a region.");
            }
            view.put(new Registry(arn, request.description(), request.tags(), clock.millis()));
            return CreateRegistryResponse.builder()
                    .registryArn(arn.toString())
                    .registryName(arn.name())
                    .description(request.description())
                    .tags(request.tags())
                    .build();
        });
    }

    GetRegistryResponse get(RegistryArn arn, GetRegistryRequest request) {
        Registry registry = schemas.transact(view -> view.require(arn));
        String created = GluePage.time(registry.createdMillis());
        return GetRegistryResponse.builder()
                .registryArn(arn.toString())
                .registryName(arn.name())
                .description(registry.description())
                .status(RegistryStatus.AVAILABLE)
                .createdTime(created)
                .updatedTime(created)
                .build();
    }

    ListRegistriesResponse list(RegistryArn all, ListRegistriesRequest request) {
        GluePage<Registry> page = schemas.transact(view -> GluePage.of(
                view.registriesOf(all.scope()),
                registry -> registry.arn().name(),
                request.nextToken(),
                request.maxResults()));
        return ListRegistriesResponse.builder()
                .registries(page.map(registry -> RegistryListItem.builder()
                        .registryArn(registry.arn().toString())
                        .registryName(registry.arn().name())
                        .description(registry.description())
                        .status(RegistryStatus.AVAILABLE)
                        .createdTime(GluePage.time(registry.createdMillis()))
                        .updatedTime(GluePage.time(registry.createdMillis()))
                        .build()))
                .nextToken(page.nextToken())
                .build();
    }

    DeleteRegistryResponse delete(RegistryArn arn, DeleteRegistryRequest request) {
        return schemas.transact(view -> {
            view.delete(arn);
            return DeleteRegistryResponse.builder()
                    .registryArn(arn.toString())
                    .registryName(arn.name())
                    .status(RegistryStatus.DELETING)
                    .build();
        });
    }

    static Resource locateTagged(Caller caller, GetTagsRequest request) {
        String arn = request.resourceArn();
        return arn.contains(":schema/") ? SchemaArn.parse(caller, arn) : RegistryArn.parse(caller, arn);
    }

    GetTagsResponse tags(Resource owner, GetTagsRequest request) {
        Map<String, String> tags = schemas.transact(view -> owner instanceof SchemaArn schema
                ? view.require(schema).tags()
                : view.require((RegistryArn) owner).tags());
        return GetTagsResponse.builder().tags(tags).build();
    }
}
