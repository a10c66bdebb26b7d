package dev.millrace.firehose.destinations.search;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.base.BadRecordException;
import dev.millrace.base.Reason;
import dev.millrace.base.json.RecordText;
import dev.millrace.delivery.sinks.Request;
import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.delivery.spi.RecordError;
import dev.millrace.firehose.destinations.Destination;
import dev.millrace.firehose.destinations.DestinationType;
import dev.millrace.firehose.destinations.PinnedBatch;
import dev.millrace.firehose.destinations.RequestDestination;
import dev.millrace.firehose.destinations.ScratchBody;
import dev.millrace.firehose.model.Configuration;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.firehose.model.Settings;
import dev.millrace.firehose.processing.Processors;
import dev.millrace.outbound.auth.Signer;
import dev.millrace.outbound.endpoints.Endpoint;
import dev.millrace.outbound.endpoints.Endpoints;
import dev.millrace.outbound.http.HttpCall;
import dev.millrace.outbound.http.HttpReply;
import dev.millrace.outbound.http.OutboundClient;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** OpenSearch and Elasticsearch, which the API has in three flavours. */
public record SearchType(Flavour flavour, OutboundClient client, Endpoints endpoints, Signer signer)
        implements DestinationType {
    /** {@code service} is the name in signatures, and {@code memberPrefix} begins the members of the error output. */
    public record Flavour(String apiName, String errorType, String service, String memberPrefix) {
        public static final Flavour ELASTICSEARCH = new Flavour("Elasticsearch", "elasticsearch-failed", "es", "es");
        public static final Flavour OPENSEARCH =
                new Flavour("Amazonopensearchservice", "AmazonOpenSearchService-failed", "es", "es");
        public static final Flavour SERVERLESS =
                new Flavour("AmazonOpenSearchServerless", "AmazonOpenSearchService-failed", "aoss", "os");
    }

    @Override
    public String name() {
        return flavour.apiName();
    }

    @Override
    public Settings completed(Settings given) {
        // DocumentIdOptions gets no default here, since Terraform would plan to remove it for ever.
        Settings common = given.withDefaults("""
                {"BufferingHints": {"SizeInMBs": 5, "IntervalInSeconds": 300}, "CloudWatchLoggingOptions": {"Enabled": false},
                 "RetryOptions": {"DurationInSeconds": 300}, "S3BackupMode": "FailedDocumentsOnly"}""");
        return isServerless() ? common : common.withDefaults("{\"IndexRotationPeriod\": \"OneDay\"}");
    }

    /** A domain has either an ARN or an endpoint, so an update that gives one removes both old values. */
    @Override
    public Settings beforeUpdate(Settings before, Settings changes) {
        SearchSettings given = changes.as(SearchSettings.class);
        return given.domainArn().isPresent() || given.clusterEndpoint().isPresent()
                ? before.without("DomainARN", "ClusterEndpoint")
                : before;
    }

    @Override
    public Destination open(DeliveryStream stream, Processors processors) {
        SearchSettings settings = stream.destination().as(SearchSettings.class);
        processors.refuseAllBut();
        if (isServerless()) {
            FirehoseErrors.require(settings.collectionEndpoint().isPresent(), "CollectionEndpoint is required.");
        } else {
            FirehoseErrors.require(
                    settings.domainArn().isPresent()
                            != settings.clusterEndpoint().isPresent(),
                    "Exactly one of DomainARN and ClusterEndpoint must be given.");
        }
        FirehoseErrors.require(
                flavour.equals(Flavour.ELASTICSEARCH) || settings.typeName().isEmpty(),
                "Types are deprecated in Elasticsearch version 7+ and all OpenSearch versions. TypeName must be empty.");
        return new SearchDestination(
                stream, settings, endpoints.forAccount(stream.scope().account()));
    }

    @Override
    public void checkChange(Configuration before, Configuration after) {
        FirehoseErrors.require(
                before.type().equals(after.type()),
                "A destination cannot be changed to or from OpenSearch or Elasticsearch.");
    }

    private boolean isServerless() {
        return flavour.equals(Flavour.SERVERLESS);
    }

    /** Indexes records through the Bulk API, and tries again only the documents that the cluster could not take for now. */
    private final class SearchDestination implements RequestDestination {
        private static final Duration TIMEOUT = Duration.ofMinutes(2);
        private static final int MAX_REPLY_BYTES = 16 << 20;

        // A missing permission, a blocked or absent index, or a busy cluster. The same document may be accepted later.
        private static final Set<Integer> RETRYABLE_STATUSES = Set.of(401, 403, 404, 408, 429);

        // These have status 400, but mean a closed index and a cluster with no room for another index.
        private static final Set<String> RETRYABLE_ERRORS = Set.of("index_closed_exception", "validation_exception");

        private final DeliveryStream stream;
        private final SearchSettings settings;
        private final Endpoints endpoints;

        SearchDestination(DeliveryStream stream, SearchSettings settings, Endpoints endpoints) {
            this.stream = stream;
            this.settings = settings;
            this.endpoints = endpoints;
        }

        @Override
        public void verify() {
            endpoint();
        }

        @Override
        public Settings pin() {
            Settings pinned = stream.destination()
                    .settings()
                    .only("IndexName", "IndexRotationPeriod", "TypeName", "DocumentIdOptions");
            return isServerless()
                    ? pinned
                    : pinned.withDefaults(
                            "{\"DocumentIdOptions\": {\"DefaultDocumentIdFormat\": \"FIREHOSE_DEFAULT\"}}");
        }

        @Override
        public String errorType() {
            return flavour.errorType();
        }

        @Override
        public void send(Request request, PinnedBatch batch) throws IOException {
            List<Request.Item> sent = new ArrayList<>();
            HttpReply reply;
            try (ScratchBody body =
                    ScratchBody.of(batch, out -> writeDocuments(request, new DocumentNames(batch), sent, out))) {
                if (sent.isEmpty()) {
                    return;
                }
                reply = post(body);
            }
            if (reply.status() != 200) {
                throw new Undelivered(Integer.toString(reply.status()), reply.reason("The cluster"));
            }
            JsonNode results = reply.json().path("items");
            if (results.size() != sent.size()) {
                throw new Undelivered(
                        "OS.ResponseEntryCountMismatch",
                        "The cluster answered for " + results.size() + " of " + sent.size() + " documents.");
            }
            Undelivered retryable = null;
            for (int index = 0; index < sent.size(); index++) {
                JsonNode result = results.path(index).path("index");
                Request.Item item = sent.get(index);
                int status = result.path("status").asInt();
                String errorType = result.at("/error/type").asText();
                if (status / 100 == 2) {
                    item.settle();
                } else if (isDocumentsFault(status, errorType)) {
                    item.reject(Integer.toString(status), result.path("error").toString());
                } else if (retryable == null) {
                    Reason reason = Reason.of("The cluster could not index some documents")
                            .quoting(errorType);
                    retryable = new Undelivered(Integer.toString(status), reason);
                }
            }
            if (retryable != null) {
                throw retryable;
            }
        }

        @Override
        public String codeOf(IOException failure) {
            return "OS.ServiceException";
        }

        @Override
        public RecordError describe(RecordError error, SourceRecord record, PinnedBatch batch) {
            DocumentNames names = new DocumentNames(batch);
            RecordError described = error.with(flavour.memberPrefix() + "DocumentId", names.idOf(record))
                    .with(flavour.memberPrefix() + "IndexName", names.indexOf(record));
            return isServerless() ? described : described.with("esTypeName", names.type());
        }

        private static boolean isDocumentsFault(int status, String errorType) {
            return status / 100 == 4 && !RETRYABLE_STATUSES.contains(status) && !RETRYABLE_ERRORS.contains(errorType);
        }

        /** Rejects a record of several lines, since the Bulk API would read its later lines as actions. */
        private void writeDocuments(Request request, DocumentNames names, List<Request.Item> sent, OutputStream out)
                throws IOException {
            RecordText text = new RecordText();
            for (Request.Item item : request.pending()) {
                try {
                    String document = text.objectOf(item.record().data());
                    if (document.indexOf('\n') >= 0) {
                        item.reject("OS.MalformedData", "The record must be one JSON object on one line.");
                    } else {
                        names.writeAction(item.record(), out);
                        out.write((document + "\n").getBytes(UTF_8));
                        sent.add(item);
                    }
                } catch (BadRecordException e) {
                    item.reject("OS.MalformedData", String.valueOf(e.getMessage()));
                }
            }
        }

        private HttpReply post(HttpCall.Body body) throws IOException {
            Endpoint endpoint = Destination.lookUp(this::endpoint);
            Map<String, String> headers = new LinkedHashMap<>(Map.of("Content-Type", "application/x-ndjson"));
            String login = endpoint.login();
            if (login != null) {
                headers.put("Authorization", "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8)));
            }
            HttpCall call = new HttpCall("POST", endpoint.resolve("/_bulk"), headers, body, TIMEOUT, MAX_REPLY_BYTES);
            String region = stream.scope().region();
            return client.send(endpoint.signs() ? signer.sign(call, flavour.service(), region) : call);
        }

        private Endpoint endpoint() {
            if (settings.domainArn().isEmpty()) {
                return endpoints.ofUrl(
                        (isServerless() ? settings.collectionEndpoint() : settings.clusterEndpoint()).orElse(""));
            }
            Endpoint endpoint = endpoints.require(settings.domainArn().get(), "http://127.0.0.1:9200");
            Endpoints.httpUrl(endpoint.address());
            return endpoint;
        }
    }
}
