package dev.millrace.firehose.destinations.search;

import dev.millrace.firehose.destinations.Destination;
import dev.millrace.firehose.destinations.DestinationType;
import dev.millrace.firehose.model.Configuration;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.firehose.model.Settings;
import dev.millrace.firehose.processing.Processors;
import dev.millrace.outbound.auth.Signer;
import dev.millrace.outbound.endpoints.Endpoints;
import dev.millrace.outbound.http.OutboundClient;

/** OpenSearch and Elasticsearch, which the API has in three flavours. */
public record SearchType(Flavour flavour, OutboundClient client, Endpoints endpoints, Signer signer)
        implements DestinationType {
    /** Each flavour has its own API name, error-output-type, SigV4 service, and prefix for members of the error output. */
    public enum Flavour {
        ELASTICSEARCH("Elasticsearch", "elasticsearch-failed", "es", "es"),
        OPENSEARCH("Amazonopensearchservice", "AmazonOpenSearchService-failed", "es", "es"),
        SERVERLESS("AmazonOpenSearchServerless", "AmazonOpenSearchService-failed", "aoss", "os");

        final String apiName;
        final String errorType;
        final String service;
        final String memberPrefix;

        Flavour(String apiName, String errorType, String service, String memberPrefix) {
            this.apiName = apiName;
            this.errorType = errorType;
            this.service = service;
            this.memberPrefix = memberPrefix;
        }
    }

    @Override
    public String name() {
        return flavour.apiName;
    }

    @Override
    public Settings completed(Settings given) {
        // DocumentIdOptions gets no default here, since Terraform would plan to remove it for ever.
        Settings common = given.withDefaults("""
                {"BufferingHints": {"SizeInMBs": 5, "IntervalInSeconds": 300}, "CloudWatchLoggingOptions": {"Enabled": false},
                 "RetryOptions": {"DurationInSeconds": 300}, "S3BackupMode": "FailedDocumentsOnly"}""");
        return flavour == Flavour.SERVERLESS ? common : common.withDefaults("{\"IndexRotationPeriod\": \"OneDay\"}");
    }

    /** A domain has either an ARN or an endpoint, so an update that gives one removes both old values. */
    @Override
    public Settings beforeUpdate(Settings before, Settings changes) {
        SearchSettings given = changes.as(SearchSettings.class);
        return given.domainArn().isPresent() || given.clusterEndpoint().isPresent()
                ? before.without("DomainARN").without("ClusterEndpoint")
                : before;
    }

    @Override
    public Destination open(DeliveryStream stream, Processors processors) {
        SearchSettings settings = stream.destination().settings().as(SearchSettings.class);
        processors.refuseAllBut();
        if (flavour == Flavour.SERVERLESS) {
            FirehoseErrors.require(settings.collectionEndpoint().isPresent(), "CollectionEndpoint is required.");
        } else {
            FirehoseErrors.require(
                    settings.domainArn().isPresent()
                            != settings.clusterEndpoint().isPresent(),
                    "Exactly one of DomainARN and ClusterEndpoint must be given.");
        }
        FirehoseErrors.require(
                flavour == Flavour.ELASTICSEARCH || settings.typeName().isEmpty(),
                "Types are deprecated in Elasticsearch version 7+ and all OpenSearch versions. TypeName must be empty.");
        return new SearchDestination(
                flavour,
                stream,
                client,
                endpoints.forAccount(stream.arn().scope().account()),
                signer);
    }

    @Override
    public void checkChange(Configuration before, Configuration after) {
        FirehoseErrors.require(
                before.type().equals(after.type()),
                "A destination cannot be changed to or from OpenSearch or Elasticsearch.");
    }
}
