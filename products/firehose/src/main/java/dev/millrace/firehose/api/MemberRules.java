package dev.millrace.firehose.api;

import dev.millrace.firehose.destinations.http.HttpSettings;
import dev.millrace.firehose.destinations.snowflake.SnowflakeSettings;
import dev.millrace.firehose.model.DestinationSettings;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.firehose.model.Settings;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import software.amazon.awssdk.services.firehose.model.HttpEndpointCommonAttribute;

/**
 * AWS's rules for combinations of members that do not affect delivery. A stored stream that violates one still runs. An
 * update is refused only for a violation that it adds.
 */
final class MemberRules {
    private final List<String> violations = new ArrayList<>();

    private MemberRules(Settings destination, String region) {
        DestinationSettings common = destination.as(DestinationSettings.class);
        checkLogging(common.cloudWatchLoggingOptions(), "");
        common.s3Configuration()
                .ifPresent(bucket -> checkLogging(bucket.cloudWatchLoggingOptions(), " in S3Configuration"));
        common.s3BackupConfiguration()
                .ifPresent(bucket -> checkLogging(bucket.cloudWatchLoggingOptions(), " in S3BackupConfiguration"));
        Set<String> names = new HashSet<>();
        for (HttpEndpointCommonAttribute attribute :
                destination.as(HttpSettings.class).requestConfiguration().commonAttributes()) {
            require(
                    names.add(attribute.attributeName()),
                    "Http Endpoint Common Attributes have duplicate name " + attribute.attributeName() + ".");
        }
        String[] secret = common.secretsManagerConfiguration().secretArn().split(":", -1);
        require(
                !common.secretsManagerConfiguration().enabled() || secret.length < 4 || secret[3].equals(region),
                "Cross-region secrets are not allowed. Please provide a secret in the same region as firehose");
        SnowflakeSettings snowflake = destination.as(SnowflakeSettings.class);
        require(
                snowflake.contentColumnName().isEmpty() || !snowflake.mapsKeys(),
                "Can't configure ContentColumnName when Data Loading Option is not VARIANT_CONTENT_MAPPING or VARIANT_CONTENT_AND_METADATA_MAPPING");
        require(
                snowflake.metaDataColumnName().isEmpty() || snowflake.addsMetadata(),
                "Can't configure MetaDataColumnName when Data Loading Option is not VARIANT_CONTENT_AND_METADATA_MAPPING");
    }

    /** Throws AWS's error. For a new stream, {@code before} is empty. */
    static void requireNoNewViolation(Settings before, Settings after, String region) {
        List<String> known = new MemberRules(before, region).violations;
        for (String violation : new MemberRules(after, region).violations) {
            FirehoseErrors.require(known.contains(violation), violation);
        }
    }

    private void checkLogging(DestinationSettings.Logging logging, String where) {
        String required = " Name is required if CloudWatch Logging is enabled" + where;
        require(!logging.enabled() || !logging.logGroupName().isEmpty(), "CloudWatch Log Group" + required);
        require(!logging.enabled() || !logging.logStreamName().isEmpty(), "CloudWatch Log Stream" + required);
    }

    private void require(boolean holds, String violation) {
        if (!holds) {
            violations.add(violation);
        }
    }
}
