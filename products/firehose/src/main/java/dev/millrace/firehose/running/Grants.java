package dev.millrace.firehose.running;

import dev.millrace.access.Access;
import dev.millrace.base.Scope;
import dev.millrace.firehose.model.Configuration;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.firehose.model.Settings;
import dev.millrace.firehose.processing.Processors;
import dev.millrace.wire.Caller;
import dev.millrace.wire.Permission;
import dev.millrace.wire.auth.Refusal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;

/**
 * The roles of one version of a Firehose stream, and what each must be allowed. Buckets, tables and keys check for
 * themselves, as they are used. None of its methods blocks.
 */
public final class Grants {
    private static final String ROLE = "RoleARN";

    private final Access access;
    private final Scope scope;
    private final Set<String> roles = new TreeSet<>();
    private final List<Grant> grants = new ArrayList<>();

    private record Grant(String role, Permission permission) {}

    /** Throws AWS's error if the processors break its rules. */
    public Grants(Access access, DeliveryStream stream) {
        this.access = access;
        this.scope = stream.arn().scope();
        Settings destination = stream.destination().settings();
        roles.addAll(destination.textsNamed(ROLE));
        addSource(stream.input());
        new Processors(destination)
                .lambda()
                .ifPresent(lambda -> add(
                        lambda.role(),
                        "lambda:InvokeFunction",
                        lambda.function().text()));
        addDestination(destination);
    }

    /**
     * Throws AWS's error unless the caller may pass every role, and they may do their work. That holds for an update too,
     * which could otherwise turn what another's role reads to a bucket of the caller's.
     */
    public void verify(Caller caller) {
        roles.forEach(role -> access.requirePassRole(caller, role, "firehose.amazonaws.com"));
        roles.forEach(role -> access.objectionToRole(role).ifPresent(objection -> {
            throw FirehoseErrors.invalid("Firehose is unable to assume role " + objection + ".");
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
        Settings source = input.settings();
        if (input.stream() != null) {
            add(
                    source.text(ROLE),
                    Permission.on("kinesis:GetRecords", input.stream().stream().arn()));
        } else if (source.has("MSKClusterARN")) {
            add(
                    source.text("AuthenticationConfiguration", ROLE),
                    "kafka-cluster:ReadData",
                    source.text("MSKClusterARN").replaceFirst(":cluster/", ":topic/") + "/" + source.text("TopicName"));
        }
    }

    private void addDestination(Settings destination) {
        String role = Configuration.roleOf(destination);
        if (destination.isEnabled("SecretsManagerConfiguration")) {
            Settings secret = destination.member("SecretsManagerConfiguration");
            add(secret.has(ROLE) ? secret.text(ROLE) : role, "secretsmanager:GetSecretValue", secret.text("SecretARN"));
        }
        Settings schema =
                destination.member("DataFormatConversionConfiguration").member("SchemaConfiguration");
        if (destination.isEnabled("DataFormatConversionConfiguration") && schema.has(ROLE)) {
            String region = schema.has("Region") ? schema.text("Region") : scope.region();
            String table = (schema.text("DatabaseName") + "/" + schema.text("TableName")).toLowerCase(Locale.ROOT);
            add(
                    schema.text(ROLE),
                    "glue:GetTableVersions",
                    String.join(":", "arn", scope.partition(), "glue", region, scope.account(), "table/" + table));
        }
        // An endpoint's URL does not give its ARN.
        if (destination.has("CollectionEndpoint")) {
            add(role, "aoss:APIAccessAll", "*");
        } else if (destination.has("IndexName")) {
            add(role, "es:ESHttpPost", destination.has("DomainARN") ? destination.text("DomainARN") + "/_bulk" : "*");
        }
    }

    /** The owner of what lives elsewhere is not asked, so the role's own policies decide. */
    private void add(String role, String action, String resource) {
        add(role, Permission.on(action, resource, scope.account()));
    }

    private void add(String role, Permission permission) {
        roles.add(role);
        grants.add(new Grant(role, permission));
    }
}
