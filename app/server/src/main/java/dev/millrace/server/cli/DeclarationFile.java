package dev.millrace.server.cli;

import com.fasterxml.jackson.core.JsonParser;
import dev.millrace.base.Reason;
import dev.millrace.base.Scope;
import dev.millrace.cli.options.ConfigNode;
import dev.millrace.glue.registry.RegistryArn;
import dev.millrace.server.declared.Declaration;
import dev.millrace.server.declared.Declared;
import dev.millrace.server.declared.DeclaredChannel;
import dev.millrace.server.declared.DeclaredFirehose;
import dev.millrace.server.declared.DeclaredParent;
import dev.millrace.server.declared.DeclaredSchema;
import dev.millrace.server.declared.DeclaredStream;
import dev.millrace.server.declared.DeclaredTable;
import dev.millrace.server.declared.DeclaredTrigger;
import dev.millrace.streams.catalog.Retention;
import java.io.IOException;
import java.io.Reader;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.io.IOUtils;
import org.snakeyaml.engine.v2.api.YamlUnicodeReader;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import software.amazon.awssdk.core.SdkPojo;
import software.amazon.awssdk.services.firehose.model.CreateDeliveryStreamRequest;
import software.amazon.awssdk.services.glue.model.CreateSchemaRequest;
import software.amazon.awssdk.services.glue.model.TableInput;
import software.amazon.awssdk.services.kinesis.model.CreateChannelRequest;
import software.amazon.awssdk.services.kinesis.model.CreateStreamRequest;
import software.amazon.awssdk.services.lambda.model.CreateEventSourceMappingRequest;

/** Reads the streams, schemas and deliveries that the configuration file declares. Each error names its line. */
final class DeclarationFile {
    /** In the order of creation: each may need those before it. */
    static final List<String> SECTIONS =
            List.of("streams", "schemas", "tables", "channels", "firehose-streams", "triggers");

    private static final int MAX_SCHEMA_BYTES = 1 << 20;
    private static final int MAX_PLACES = 200;
    private static final String DEFAULT_REGION = "us-east-1";

    private final ConfigNode entry;
    private final List<ConfigNode> members;

    private DeclarationFile(ConfigNode entry) {
        this.entry = entry;
        this.members = new ArrayList<>(entry.members());
    }

    /** Reads the declarations. An invalid entry is reported and left out. */
    static List<Declaration> read(ConfigFile file) {
        List<Declaration> all = new ArrayList<>();
        for (String name : SECTIONS) {
            file.find(name)
                    .flatMap(section ->
                            section.read(name.equals("triggers") ? ConfigNode::entries : ConfigNode::members))
                    .orElse(List.of())
                    .forEach(entry -> entry.read(given -> new DeclarationFile(given).as(name))
                            .ifPresent(all::addAll));
        }
        return all;
    }

    private List<Declaration> as(String kind) {
        Map<String, String> places = new HashMap<>();
        notePlaces("", members, places);
        String region = readOwn(
                        "region",
                        given -> scopeOf(given, Scope.DEFAULT_ACCOUNT, given.text())
                                .region())
                .orElse(DEFAULT_REGION);
        String account = readOwn(
                        "account",
                        given -> scopeOf(given, given.text(), DEFAULT_REGION).account())
                .orElse(null);
        String revision = readOwn("revision", ConfigNode::text).orElse(null);
        List<Declared> wanted = switch (kind) {
            case "streams" -> List.of(stream());
            case "schemas" -> schema();
            case "tables" -> table();
            case "channels" ->
                List.of(new DeclaredChannel(request(CreateChannelRequest.builder(), "ChannelName")
                        .channelName(name())
                        .build()));
            case "firehose-streams" ->
                List.of(new DeclaredFirehose(request(CreateDeliveryStreamRequest.builder(), "DeliveryStreamName")
                        .deliveryStreamName(name())
                        .build()));
            default -> List.of(trigger());
        };
        return wanted.stream()
                .map(one -> new Declaration(one, entry.place(), region, account, revision, places))
                .toList();
    }

    private static Scope scopeOf(ConfigNode given, String account, String region) {
        try {
            return new Scope(account.strip(), region.strip());
        } catch (IllegalArgumentException e) {
            throw given.mistake("'" + given.key() + "': " + e.getMessage());
        }
    }

    /** A YAML alias can make a mapping contain itself, so the number of recorded places is bounded. */
    private static void notePlaces(String prefix, List<ConfigNode> keys, Map<String, String> places) {
        for (ConfigNode key : keys) {
            String name = prefix + ConfigNode.letters(key.key());
            places.put(name, key.place());
            if (key.value() instanceof MappingNode && places.size() < MAX_PLACES) {
                notePlaces(name + ".", key.members(), places);
            }
        }
    }

    private Declared stream() {
        Integer hours = readOwn("RetentionPeriodHours", given -> given.number(Retention.MIN_HOURS, Retention.MAX_HOURS))
                .orElse(null);
        return new DeclaredStream(
                request(CreateStreamRequest.builder(), "StreamName")
                        .streamName(name())
                        .build(),
                hours);
    }

    private List<Declared> schema() {
        Optional<ConfigNode> file = take("file");
        CreateSchemaRequest given = request(CreateSchemaRequest.builder(), "SchemaName")
                .schemaName(name())
                .build();
        if (file.isPresent() && given.schemaDefinition() != null) {
            throw file.get().mistake("give 'file' or 'SchemaDefinition', not both");
        }
        CreateSchemaRequest request = file.map(
                        path -> given.toBuilder().schemaDefinition(textOf(path)).build())
                .orElse(given);
        if (request.schemaDefinition() != null && request.dataFormat() != null) {
            checkSyntax(request, file.orElse(entry));
        }
        String registry = given.registryId() == null
                ? RegistryArn.DEFAULT_NAME
                : given.registryId().registryName();
        if (registry == null) {
            throw entry.mistake("name the registry by its 'RegistryName'");
        }
        Declared schema = new DeclaredSchema(registry, request);
        return registry.equals(RegistryArn.DEFAULT_NAME)
                ? List.of(schema)
                : List.of(DeclaredParent.registry(registry), schema);
    }

    private void checkSyntax(CreateSchemaRequest request, ConfigNode source) {
        Optional<String> problem = switch (request.dataFormat()) {
            case JSON -> JsonSyntax.problemIn(request.schemaDefinition());
            case AVRO -> JsonSyntax.problemIn(request.schemaDefinition(), JsonParser.Feature.ALLOW_COMMENTS);
            default -> Optional.empty();
        };
        problem.ifPresent(words -> source.report(source.mistake((source.equals(entry)
                        ? "'SchemaDefinition'"
                        : "the schema file " + source.file().resolveSibling(source.text()))
                + " " + words)));
    }

    private List<Declared> table() {
        TableInput.Builder table = request(TableInput.builder(), "Name");
        String[] parts = name().split("\\.", -1);
        if (parts.length != 2) {
            throw entry.mistake("a table is named DATABASE.TABLE, not '" + name() + "'");
        }
        return List.of(
                DeclaredParent.database(parts[0]),
                new DeclaredTable(parts[0], table.name(parts[1]).build()));
    }

    private Declared trigger() {
        CreateEventSourceMappingRequest request = RequestReader.fill(CreateEventSourceMappingRequest.builder(), members)
                .build();
        if (!Stream.of("EventSourceArn", "FunctionName")
                .allMatch(key -> members.stream().anyMatch(member -> member.is(key)))) {
            throw entry.mistake("a trigger needs an 'EventSourceArn' and a 'FunctionName'");
        }
        return new DeclaredTrigger(request);
    }

    private String name() {
        return entry.key().strip();
    }

    private <B extends SdkPojo> B request(B builder, String nameMember) {
        take(nameMember)
                .ifPresent(given ->
                        given.report(given.mistake("leave out '" + given.key() + "': the name is '" + name() + "'")));
        return RequestReader.fill(builder, members);
    }

    private <T> Optional<T> readOwn(String key, Function<ConfigNode, T> reader) {
        return take(key).flatMap(given -> given.read(reader));
    }

    /** Removes and returns a key that belongs to Millrace, and not to the AWS request. */
    private Optional<ConfigNode> take(String key) {
        List<ConfigNode> found =
                members.stream().filter(member -> member.is(key)).toList();
        found.stream().skip(1).forEach(again -> again.report(again.setTwice()));
        members.removeAll(found);
        return found.stream().findAny();
    }

    private static String textOf(ConfigNode given) {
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
            throw given.mistake("cannot read " + path + ": " + Reason.of(e).detail());
        }
    }
}
