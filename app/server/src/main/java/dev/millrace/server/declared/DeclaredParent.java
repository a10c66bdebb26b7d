package dev.millrace.server.declared;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.wire.Caller;
import java.util.List;
import java.util.Optional;
import software.amazon.awssdk.core.SdkPojo;
import software.amazon.awssdk.services.glue.model.CreateDatabaseRequest;
import software.amazon.awssdk.services.glue.model.CreateRegistryRequest;
import software.amazon.awssdk.services.glue.model.GetDatabaseRequest;
import software.amazon.awssdk.services.glue.model.GetRegistryRequest;

/** A registry or a database that an entry needs. It has no settings, so nothing is remembered of it. */
public record DeclaredParent(String title, SdkPojo lookup, SdkPojo request) implements Declared {
    public static Declared registry(String name) {
        return new DeclaredParent(
                "the registry '" + name + "'",
                GetRegistryRequest.builder()
                        .registryId(id -> id.registryName(name))
                        .build(),
                CreateRegistryRequest.builder().registryName(name).build());
    }

    public static Declared database(String name) {
        return new DeclaredParent(
                "the database '" + name + "'",
                GetDatabaseRequest.builder().name(name).build(),
                CreateDatabaseRequest.builder()
                        .databaseInput(database -> database.name(name))
                        .build());
    }

    @Override
    public String id() {
        return title;
    }

    @Override
    public ObjectNode members() {
        return EntryJson.parse("{}");
    }

    @Override
    public Optional<Found> find(ServiceApis apis, Caller caller) {
        return apis.find(caller, lookup, SdkPojo.class).map(reply -> new Found("", "", "", members()));
    }

    @Override
    public List<SdkPojo> updates(Found found, Changes changes) {
        return List.of();
    }
}
