package dev.millrace.firehose.api;

import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.firehose.model.Settings;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * AWS's rules between members of a destination that a delivery does not depend on. A stored stream may break them, so it
 * runs all the same, and an update is refused only for a breach that it adds.
 */
final class MemberRules {
    private static final String LOGGING = "CloudWatchLoggingOptions";
    private static final String SECRET = "SecretsManagerConfiguration";

    private final List<String> breaches = new ArrayList<>();

    private MemberRules(Settings destination, String region) {
        checkLogging(destination, "");
        for (String bucket : Configurations.BUCKETS) {
            checkLogging(destination.member(bucket), " in " + bucket);
        }
        Set<String> attributes = new HashSet<>();
        for (String name : destination.textsNamed("AttributeName")) {
            require(attributes.add(name), "Http Endpoint Common Attributes have duplicate name " + name + ".");
        }
        String[] secret = destination.text(SECRET, "SecretARN").split(":", -1);
        require(
                !destination.isEnabled(SECRET) || secret.length < 4 || secret[3].equals(region),
                "Cross-region secrets are not allowed. Please provide a secret in the same region as firehose");
        String loading = destination.text("DataLoadingOption");
        require(
                destination.text("ContentColumnName").isEmpty() || !loading.equals("JSON_MAPPING"),
                "Can't configure ContentColumnName when Data Loading Option is not VARIANT_CONTENT_MAPPING or VARIANT_CONTENT_AND_METADATA_MAPPING");
        require(
                destination.text("MetaDataColumnName").isEmpty()
                        || loading.equals("VARIANT_CONTENT_AND_METADATA_MAPPING"),
                "Can't configure MetaDataColumnName when Data Loading Option is not VARIANT_CONTENT_AND_METADATA_MAPPING");
    }

    /** Throws AWS's error. For a new stream, {@code before} is empty. */
    static void requireNoNewBreach(Settings before, Settings after, String region) {
        List<String> known = new MemberRules(before, region).breaches;
        for (String breach : new MemberRules(after, region).breaches) {
            FirehoseErrors.require(known.contains(breach), breach);
        }
    }

    private void checkLogging(Settings owner, String where) {
        for (String kind : List.of("Group", "Stream")) {
            require(
                    !owner.isEnabled(LOGGING)
                            || !owner.text(LOGGING, "Log" + kind + "Name").isEmpty(),
                    "CloudWatch Log " + kind + " Name is required if CloudWatch Logging is enabled" + where);
        }
    }

    private void require(boolean holds, String breach) {
        if (!holds) {
            breaches.add(breach);
        }
    }
}
