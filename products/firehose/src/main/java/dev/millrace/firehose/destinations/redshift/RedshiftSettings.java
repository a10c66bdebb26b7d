package dev.millrace.firehose.destinations.redshift;

import dev.millrace.firehose.model.Credential;

/** The members that only a Redshift destination has. */
public record RedshiftSettings(String clusterJdbcUrl, Credential username, Credential password, Command copyCommand) {
    public record Command(String dataTableName, String dataTableColumns, String copyOptions) {}
}
