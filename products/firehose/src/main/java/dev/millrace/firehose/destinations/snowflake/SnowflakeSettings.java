package dev.millrace.firehose.destinations.snowflake;

import dev.millrace.firehose.model.Credential;

/** The members that only a Snowflake destination has. */
public record SnowflakeSettings(
        String accountUrl,
        Credential user,
        Credential privateKey,
        Credential keyPassphrase,
        String database,
        String schema,
        String table,
        Role snowflakeRoleConfiguration,
        String dataLoadingOption,
        String contentColumnName,
        String metaDataColumnName) {
    public record Role(boolean enabled, String snowflakeRole) {}

    /** Whether each key of a record is a column. Otherwise the whole record goes into the content column. */
    public boolean mapsKeys() {
        return dataLoadingOption.equals("JSON_MAPPING");
    }

    public boolean addsMetadata() {
        return dataLoadingOption.equals("VARIANT_CONTENT_AND_METADATA_MAPPING");
    }

    String host() {
        return accountUrl.replaceFirst("^https://", "");
    }
}
