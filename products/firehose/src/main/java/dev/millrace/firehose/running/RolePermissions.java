package dev.millrace.firehose.running;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.access.Access;
import dev.millrace.base.Scope;
import dev.millrace.firehose.destinations.s3.ExtendedS3Settings;
import dev.millrace.firehose.destinations.search.SearchSettings;
import dev.millrace.firehose.model.Configuration;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.DestinationSettings;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.firehose.model.SourceSettings;
import dev.millrace.firehose.processing.LambdaOptions;
import dev.millrace.firehose.processing.Processors;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Permission;
import dev.millrace.wire.auth.Refusal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import software.amazon.awssdk.services.firehose.model.DataFormatConversionConfiguration;
import software.amazon.awssdk.services.firehose.model.DeliveryStreamType;
import software.amazon.awssdk.services.firehose.model.SchemaConfiguration;

/**
 * The IAM roles of one version of a Firehose stream, and the permissions that each needs. Access to buckets, tables and
 * keys is checked where they are used. No method blocks.
 */
public final class RolePermissions {
    private final Access access;
    private final Scope scope;
    private final Set<String> roles = new TreeSet<>();
    private final List<Grant> grants = new ArrayList<>();

    private record Grant(String role, Permission permission) {}

    /** Throws AWS's error if the processors break its rules. */
    public RolePermissions(Access access, DeliveryStream stream) {
        this.access = access;
        this.scope = stream.scope();
        Configuration destination = stream.destination();
        roles.addAll(destination.settings().roleArns());
        addSource(stream.input());
        Optional<LambdaOptions> lambda = Processors.of(destination).lambda();
        lambda.ifPresent(given ->
                add(given.role(), "lambda:InvokeFunction", given.function().text()));
        addDestination(destination);
    }

    /**
     * Throws AWS's error unless the caller may pass every role, and each role has its permissions. An update checks
     * every role too. Otherwise a caller could redirect what someone else's role reads to the caller's own bucket.
     */
    public void verify(Caller caller) {
        roles.forEach(role -> access.requirePassRole(caller, role, "firehose.amazonaws.com"));
        roles.forEach(role -> access.validateRole(role).ifPresent(problem -> {
            throw FirehoseErrors.invalid("Firehose is unable to assume role " + problem + ".");
        }));
        try {
            requireAll();
        } catch (Refusal e) {
            throw FirehoseErrors.invalid(e.getMessage());
        }
    }

    void requireAll() {
        grants.forEach(grant -> access.ofRole(grant.role(), scope).require(grant.permission()));
    }

    private void addSource(DeliveryStream.Input input) {
        if (input.stream() != null) {
            add(
                    input.kinesis().roleArn(),
                    Permission.on("kinesis:GetRecords", input.stream().stream().arn()));
        } else if (input.type() == DeliveryStreamType.MSK_AS_SOURCE) {
            SourceSettings.Topic topic = input.topic();
            add(
                    topic.authenticationConfiguration().roleArn(),
                    "kafka-cluster:ReadData",
                    topic.mskClusterArn().replaceFirst(":cluster/", ":topic/") + "/" + topic.topicName());
        }
    }

    private void addDestination(Configuration destination) {
        String role = destination.common().role();
        DestinationSettings.SecretsManager secret = destination.common().secretsManagerConfiguration();
        if (secret.enabled()) {
            add(secret.roleArn().orElse(role), "secretsmanager:GetSecretValue", secret.secretArn());
        }
        ExtendedS3Settings.of(destination.settings())
                .conversion()
                .map(DataFormatConversionConfiguration::schemaConfiguration)
                .filter(schema -> schema.roleARN() != null)
                .ifPresent(this::addSchema);
        SearchSettings search = destination.as(SearchSettings.class);
        // An endpoint's URL does not reveal its ARN, so the resource is "*".
        if (search.collectionEndpoint().isPresent()) {
            add(role, "aoss:APIAccessAll", "*");
        } else if (!search.indexName().isEmpty()) {
            String resource = search.domainArn().map(arn -> arn + "/_bulk").orElse("*");
            add(role, "es:ESHttpPost", resource);
        }
    }

    private void addSchema(SchemaConfiguration schema) {
        String region = requireNonNullElse(schema.region(), scope.region());
        String table = requireNonNullElse(schema.databaseName(), "") + "/" + requireNonNullElse(schema.tableName(), "");
        String catalog = "arn:" + scope.partition() + ":glue:" + region + ":" + scope.account();
        add(schema.roleARN(), "glue:GetTableVersions", catalog + ":table/" + table.toLowerCase(Locale.ROOT));
    }

    /** An external resource has no resource policy here, so only the role's own policies decide. */
    private void add(String role, String action, String resource) {
        add(role, Permission.on(action, resource, scope.account()));
    }

    private void add(String role, Permission permission) {
        roles.add(role);
        grants.add(new Grant(role, permission));
    }
}
