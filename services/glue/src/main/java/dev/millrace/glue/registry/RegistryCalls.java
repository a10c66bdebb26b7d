package dev.millrace.glue.registry;

import dev.millrace.access.Access;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Permission;
import dev.millrace.wire.rpc.Operation;
import dev.millrace.wire.rpc.Service;
import java.time.InstantSource;
import software.amazon.awssdk.services.glue.model.CreateRegistryRequest;
import software.amazon.awssdk.services.glue.model.CreateRegistryResponse;
import software.amazon.awssdk.services.glue.model.DeleteRegistryRequest;
import software.amazon.awssdk.services.glue.model.DeleteRegistryResponse;
import software.amazon.awssdk.services.glue.model.GetRegistryRequest;
import software.amazon.awssdk.services.glue.model.GetRegistryResponse;
import software.amazon.awssdk.services.glue.model.ListRegistriesRequest;
import software.amazon.awssdk.services.glue.model.ListRegistriesResponse;
import software.amazon.awssdk.services.glue.model.RegistryListItem;
import software.amazon.awssdk.services.glue.model.RegistryStatus;
import software.amazon.awssdk.services.glue.model.UpdateRegistryRequest;
import software.amazon.awssdk.services.glue.model.UpdateRegistryResponse;

/** The operations on registries. */
record RegistryCalls(Schemas schemas, Access access, InstantSource clock) {
    private static final int MAX_REGISTRIES = 100;

    void route(Service api) {
        api.query("CreateRegistry", CreateRegistryRequest::builder, RegistryCalls::locateNew, this::create)
                .needs(Operation.Needs.andToTag("glue:TagResource"));
        api.query("GetRegistry", GetRegistryRequest::builder, RegistryArn::of, this::get);
        api.query("ListRegistries", ListRegistriesRequest::builder, RegistryArn::all, this::list);
        api.query("UpdateRegistry", UpdateRegistryRequest::builder, RegistryArn::of, this::update);
        api.queryBy("DeleteRegistry", DeleteRegistryRequest::builder, RegistryArn::of, this::delete);
    }

    private static RegistryArn locateNew(Caller caller, CreateRegistryRequest request) {
        return new RegistryArn(caller.scope(), request.registryName());
    }

    private CreateRegistryResponse create(RegistryArn arn, CreateRegistryRequest request) {
        return schemas.transact(view -> {
            if (view.find(arn).isPresent()) {
                throw GlueErrors.alreadyExists("Registry already exists. RegistryName: " + arn.name());
            }
            if (view.registriesOf(arn.scope()).count() >= MAX_REGISTRIES) {
                throw GlueErrors.tooMany("An account has at most " + MAX_REGISTRIES + " registries in a region.");
            }
            view.put(new Registry(arn, request.description(), request.tags(), clock.millis(), null));
            return CreateRegistryResponse.builder()
                    .registryArn(arn.toString())
                    .registryName(arn.name())
                    .description(request.description())
                    .tags(request.tags())
                    .build();
        });
    }

    private GetRegistryResponse get(RegistryArn arn, GetRegistryRequest request) {
        Registry registry = schemas.transact(view -> view.require(arn));
        return GetRegistryResponse.builder()
                .registryArn(arn.toString())
                .registryName(arn.name())
                .description(registry.description())
                .status(RegistryStatus.AVAILABLE)
                .createdTime(GluePage.time(registry.createdMillis()))
                .updatedTime(GluePage.time(registry.changedMillis()))
                .build();
    }

    private ListRegistriesResponse list(RegistryArn all, ListRegistriesRequest request) {
        GluePage<Registry> page = schemas.transact(view -> GluePage.of(
                view.registriesOf(all.scope()), registry -> registry.arn().name(), request));
        return ListRegistriesResponse.builder()
                .registries(page.map(registry -> RegistryListItem.builder()
                        .registryArn(registry.arn().toString())
                        .registryName(registry.arn().name())
                        .description(registry.description())
                        .status(RegistryStatus.AVAILABLE)
                        .createdTime(GluePage.time(registry.createdMillis()))
                        .updatedTime(GluePage.time(registry.changedMillis()))
                        .build()))
                .nextToken(page.nextToken())
                .build();
    }

    private UpdateRegistryResponse update(RegistryArn arn, UpdateRegistryRequest request) {
        return schemas.transact(view -> {
            Registry before = view.require(arn);
            view.put(new Registry(arn, request.description(), before.tags(), before.createdMillis(), clock.millis()));
            return UpdateRegistryResponse.builder()
                    .registryArn(arn.toString())
                    .registryName(arn.name())
                    .build();
        });
    }

    /** This also deletes the registry's schemas, so the caller needs the permission on each of them. */
    private DeleteRegistryResponse delete(Caller caller, RegistryArn arn, DeleteRegistryRequest request) {
        return schemas.transact(view -> {
            view.schemasOf(arn)
                    .forEach(schema -> access.require(
                            caller,
                            Permission.on("glue:DeleteRegistry", schema.arn().arn())));
            view.delete(arn);
            return DeleteRegistryResponse.builder()
                    .registryArn(arn.toString())
                    .registryName(arn.name())
                    .status(RegistryStatus.DELETING)
                    .build();
        });
    }
}
