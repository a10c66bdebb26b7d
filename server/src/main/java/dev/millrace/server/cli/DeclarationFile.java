package dev.millrace.server.cli;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.base.Reason;
import dev.millrace.base.Scope;
import dev.millrace.lake.schemas.RegistryArn;
import dev.millrace.server.declared.Declaration;
import dev.millrace.server.declared.Declared;
import dev.millrace.streams.catalog.Retention;
import java.io.IOException;
import java.io.Reader;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.commons.io.IOUtils;
import org.snakeyaml.engine.v2.api.YamlUnicodeReader;
import software.amazon.awssdk.core.SdkPojo;
import software.amazon.awssdk.services.firehose.model.CreateDeliveryStreamRequest;
import software.amazon.awssdk.services.glue.model.CreateSchemaRequest;
import software.amazon.awssdk.services.glue.model.TableInput;
import software.amazon.awssdk.services.kinesis.model.CreateChannelRequest;
import software.amazon.awssdk.services.kinesis.model.CreateStreamRequest;
import software.amazon.awssdk.services.lambda.model.CreateEventSourceMappingRequest;

/** Reads the streams, schemas and deliveries that the configuration file declares. Its mistakes name the line. */
final class DeclarationFile {
    /** In the order of creation: each may need those before it. */
    static final List<String> SECTIONS =
            List.of("streams", "schemas", "tables", "channels", "firehose-streams", "triggers");

    private static final int MAX_SCHEMA_BYTES = 1 << 20;

    private final Section entry;
    private final List<Section> members;

    private DeclarationFile(Section entry) {
        this.entry = entry;
        this.members = new ArrayList<>(entry.members());
    }

    static List<Declaration> read(ConfigFile file) {
        List<Declaration> all = new ArrayList<>();
        for (String name : SECTIONS) {
            file.find(name)
                    .ifPresent(section -> (name.equals("triggers") ? section.entries() : section.members())
                            .forEach(entry -> all.addAll(new DeclarationFile(entry).as(name))));
        }
        return all;
    }

    private List<Declaration> as(String kind) {
        String region = take("region").map(given -> given.text().strip()).orElse("us-east-1");
        String account = take("account").map(given -> given.text().strip()).orElse(null);
        try {
            new Scope(requireNonNullElse(account, "0".repeat(12)), region);
        } catch (IllegalArgumentException e) {
            throw entry.mistake(String.valueOf(e.getMessage()));
        }
        List<Declared> wanted = switch (kind) {
            case "streams" -> List.of(stream());
            case "schemas" -> schema();
            case "tables" -> table();
            case "channels" ->
                List.of(new Declared.Channel(request(CreateChannelRequest.builder(), "ChannelName")
                        .channelName(name())
                        .build()));
            case "firehose-streams" ->
                List.of(Declared.firehose(request(CreateDeliveryStreamRequest.builder(), "DeliveryStreamName")
                        .deliveryStreamName(name())
                        .build()));
            default -> List.of(trigger());
        };
        return wanted.stream()
                .map(one -> new Declaration(one, entry.place(), region, account))
                .toList();
    }

    private Declared stream() {
        int hours = take("RetentionPeriodHours")
                .map(given -> given.number(Retention.MIN_HOURS, Retention.MAX_HOURS))
                .orElse(Retention.MIN_HOURS);
        return new Declared.Stream(
                request(CreateStreamRequest.builder(), "StreamName")
                        .streamName(name())
                        .build(),
                hours);
    }

    private List<Declared> schema() {
        Optional<Section> file = take("file");
        CreateSchemaRequest given = request(CreateSchemaRequest.builder(), "SchemaName")
                .schemaName(name())
                .build();
        if (file.isPresent() && given.schemaDefinition() != null) {
            throw file.get().mistake("give 'file' or 'SchemaDefinition', not both");
        }
        CreateSchemaRequest request = file.map(
                        path -> given.toBuilder().schemaDefinition(textOf(path)).build())
                .orElse(given);
        String registry = given.registryId() == null
                ? RegistryArn.DEFAULT_NAME
                : given.registryId().registryName();
        if (registry == null) {
            throw entry.mistake("name the registry by its 'RegistryName'");
        }
        Declared schema = Declared.schema(registry, request);
        return registry.equals(RegistryArn.DEFAULT_NAME)
                ? List.of(schema)
                : List.of(Declared.registry(registry), schema);
    }

    private List<Declared> table() {
        String[] parts = name().split("\\.", -1);
        if (parts.length != 2) {
            throw entry.mistake("a table is named DATABASE.TABLE, not '" + name() + "'");
        }
        TableInput table = request(TableInput.builder(), "Name").name(parts[1]).build();
        return List.of(Declared.database(parts[0]), Declared.table(parts[0], table));
    }

    private Declared trigger() {
        CreateEventSourceMappingRequest request = RequestReader.fill(CreateEventSourceMappingRequest.builder(), members)
                .build();
        if (request.eventSourceArn() == null || request.functionName() == null) {
            throw entry.mistake("a trigger needs an 'EventSourceArn' and a 'FunctionName'");
        }
        return new Declared.Trigger(request);
    }

    private String name() {
        return entry.key().strip();
    }

    private <B extends SdkPojo> B request(B builder, String nameMember) {
        take(nameMember).ifPresent(given -> {
            throw given.mistake("leave out '" + given.key() + "': the name is '" + name() + "'");
        });
        return RequestReader.fill(builder, members);
    }

    /** Removes a key that is ours, and not one of the request. */
    private Optional<Section> take(String key) {
        List<Section> found = members.stream().filter(member -> member.is(key)).toList();
        if (found.size() > 1) {
            throw found.get(1).setTwice();
        }
        members.removeAll(found);
        return found.stream().findAny();
    }

    private static String textOf(Section given) {
        Path path = given.file().resolveSibling(given.text());
        try (Reader in = new YamlUnicodeReader(Files.newInputStream(path))) {
            if (Files.size(path) > MAX_SCHEMA_BYTES) {
                throw given.mistake(path + " is too large for a schema");
            }
            return IOUtils.toString(in).replace("\r\n", "\n");
        } catch (CharacterCodingException e) {
            throw given.mistake(path + " is not UTF-8 text");
        } catch (NoSuchFileException e) {
            throw given.mistake(path + " does not exist");
        } catch (IOException e) {
            throw given.mistake("cannot read " + path + ": " + Reason.of(e));
        }
    }
}
