package dev.millrace.firehose.destinations.search;

import java.util.Optional;

/** The members that only the OpenSearch and Elasticsearch destinations have. */
public record SearchSettings(
        Optional<String> domainArn,
        Optional<String> clusterEndpoint,
        Optional<String> collectionEndpoint,
        String indexName,
        String indexRotationPeriod,
        String typeName,
        DocumentIds documentIdOptions) {
    public record DocumentIds(String defaultDocumentIdFormat) {}
}
