package dev.millrace.firehose.destinations.splunk;

import static java.util.Objects.requireNonNull;

import dev.millrace.delivery.sinks.Request;
import dev.millrace.delivery.source.SourceRecord;
import dev.millrace.delivery.spi.RecordError;
import dev.millrace.firehose.destinations.Credentials;
import dev.millrace.firehose.destinations.Destination;
import dev.millrace.firehose.destinations.DestinationType;
import dev.millrace.firehose.destinations.PinnedBatch;
import dev.millrace.firehose.destinations.RequestDestination;
import dev.millrace.firehose.destinations.ScratchBody;
import dev.millrace.firehose.model.Configuration;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.Settings;
import dev.millrace.firehose.processing.LambdaOptions;
import dev.millrace.firehose.processing.Processors;
import dev.millrace.outbound.endpoints.Endpoints;
import dev.millrace.outbound.endpoints.Secrets;
import dev.millrace.outbound.http.OutboundClient;
import dev.millrace.outbound.http.OutboundException;
import java.io.IOException;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import software.amazon.awssdk.services.firehose.model.ProcessorType;

/** Splunk's HTTP Event Collector. */
public record SplunkType(OutboundClient client, Endpoints endpoints, Secrets secrets, InstantSource clock)
        implements DestinationType {
    @Override
    public String name() {
        return "Splunk";
    }

    @Override
    public Settings completed(Settings given) {
        return given.withDefaults("""
                {"BufferingHints": {"SizeInMBs": 5, "IntervalInSeconds": 60}, "CloudWatchLoggingOptions": {"Enabled": false},
                 "HECAcknowledgmentTimeoutInSeconds": 180, "RetryOptions": {"DurationInSeconds": 300}, "S3BackupMode": "FailedEventsOnly"}""");
    }

    @Override
    public LambdaOptions.Defaults lambdaDefaults() {
        return new LambdaOptions.Defaults("0.256", "60");
    }

    @Override
    public Destination open(DeliveryStream stream, Processors processors) {
        processors.refuseAllBut(ProcessorType.APPEND_DELIMITER_TO_RECORD);
        return new SplunkDestination(
                stream.destination(), endpoints.forAccount(stream.scope().account()));
    }

    @Override
    public void checkChange(Configuration before, Configuration after) {
        DestinationType.requireBackupKept(before, after);
    }

    /** Posts records to the collector, and polls until the indexers have acknowledged them. */
    private final class SplunkDestination implements RequestDestination {
        // The response for this many ids fits the limit on a reply's size.
        private static final int MAX_ACKS_PER_POLL = 1000;

        private final SplunkSettings settings;
        private final Credentials credentials;
        private final HecClient collector;

        SplunkDestination(Configuration destination, Endpoints endpoints) {
            this.settings = destination.as(SplunkSettings.class);
            this.credentials = new Credentials(destination, secrets);
            this.collector = new HecClient(settings, client, endpoints, credentials);
        }

        @Override
        public void verify() {
            collector.endpoint();
            credentials.verify("HECToken", settings.hecToken());
            Credentials.requireFitForHeader("HECToken", settings.hecToken());
        }

        @Override
        public String errorType() {
            return "splunk-failed";
        }

        @Override
        public boolean countsWaiting() {
            return false;
        }

        @Override
        public void send(Request request, PinnedBatch batch) throws IOException {
            Map<Long, List<Request.Item>> unacknowledged = new LinkedHashMap<>();
            try {
                postAll(request, batch, unacknowledged);
            } catch (IOException failure) {
                // Records that are acknowledged now are left out of the next try.
                try {
                    awaitAcknowledgements(request, unacknowledged);
                } catch (IOException e) {
                    failure.addSuppressed(e);
                }
                throw failure;
            }
            awaitAcknowledgements(request, unacknowledged);
        }

        @Override
        public String codeOf(IOException failure) {
            if (!(failure instanceof OutboundException noReply)) {
                return "Splunk.MaxRetriesFailed";
            }
            return switch (noReply.kind()) {
                case TIMEOUT -> "Splunk.ConnectionTimeout";
                case CONNECTION_LOST -> "Splunk.ConnectionClosed";
                case TLS -> "Splunk.SSLHandshake";
                case REPLY_TOO_LARGE -> "Splunk.ServerError";
                default -> "Splunk.InvalidEndpoint";
            };
        }

        @Override
        public RecordError describe(RecordError error, SourceRecord record, PinnedBatch batch) {
            return error.with("EventId", batch.sourceIdOf(record));
        }

        /**
         * The event service indexes a request up to its first invalid event, and drops the rest. The rest is posted again.
         * After an error, the next post has at most twice as many records as the last one got accepted. So the bytes sent
         * stay proportional to the request, however many events are invalid.
         */
        private void postAll(Request request, PinnedBatch batch, Map<Long, List<Request.Item>> unacknowledged)
                throws IOException {
            String service = settings.hecEndpointType().toLowerCase(Locale.ROOT);
            boolean delimits = batch.config().delimits();
            List<Request.Item> rest = new ArrayList<>(request.pending());
            rest.removeIf(item -> !delimits && !item.record().data().hasRemaining());
            int limit = rest.size();
            while (!rest.isEmpty()) {
                request.batch().fence().checkNotCancelled();
                List<Request.Item> events = List.copyOf(rest.subList(0, Math.min(limit, rest.size())));
                HecClient.Response response = post(service, events, batch);
                if (response.isSuccess()) {
                    expect(response, events, unacknowledged);
                    rest.subList(0, events.size()).clear();
                    limit = 2 * events.size();
                    continue;
                }
                if (service.equals("raw")) {
                    throw response.failure();
                }

                FirstInvalidEvent invalid = FirstInvalidEvent.find(
                        events.stream().map(item -> item.record().data()).toList(), response.eventsTaken());
                // Without an ackId, the records before the invalid one cannot be confirmed as indexed.
                int taken = response.ackId().isPresent() ? invalid.recordsBefore() : 0;
                if (taken > 0) {
                    expect(response, events.subList(0, taken), unacknowledged);
                }
                if (!response.blamesAnEvent()) {
                    throw response.failure();
                }
                // Splunk names the first event when it refuses a whole request. So the first record is rejected only if
                // it
                // is alone.
                if (events.size() == 1 || (invalid.isCertain() && response.eventsTaken() > 0)) {
                    rest.remove(invalid.recordsBefore())
                            .reject(response.errorCode(), response.reason().detail());
                }
                rest.subList(0, taken).clear();
                limit = Math.max(1, taken > 0 && invalid.isCertain() ? 2 * taken : invalid.recordsBefore() - taken);
            }
        }

        private HecClient.Response post(String service, List<Request.Item> events, PinnedBatch batch)
                throws IOException {
            try (ScratchBody body = ScratchBody.of(batch, out -> {
                for (Request.Item item : events) {
                    item.record().writeDataTo(out);
                    if (batch.config().delimits()) {
                        out.write('\n');
                    }
                }
            })) {
                return collector.post(service, body);
            }
        }

        private static void expect(
                HecClient.Response response, List<Request.Item> taken, Map<Long, List<Request.Item>> unacknowledged)
                throws Undelivered {
            long id = response.ackId()
                    .orElseThrow(() -> new Undelivered(
                            "Splunk.DisabledAck", "The HEC token does not have indexer acknowledgement turned on."));
            if (unacknowledged.put(id, taken) != null) {
                // The indexer has restarted, or the balancer has chosen another. The earlier records must be sent
                // again.
                throw new Undelivered("Splunk.ServerError", "Splunk gave the same ackId to two requests.");
            }
        }

        private void awaitAcknowledgements(Request request, Map<Long, List<Request.Item>> unacknowledged)
                throws IOException {
            long deadline = clock.millis() + TimeUnit.SECONDS.toMillis(settings.hecAcknowledgmentTimeoutInSeconds());
            for (int polls = 0; !unacknowledged.isEmpty(); polls++) {
                List<Long> asked = unacknowledged.keySet().stream()
                        .limit(MAX_ACKS_PER_POLL)
                        .toList();
                List<Long> acknowledged = collector.acknowledgedAmong(asked);
                acknowledged.forEach(
                        id -> requireNonNull(unacknowledged.remove(id)).forEach(Request.Item::settle));
                if (acknowledged.size() < asked.size()) {
                    if (clock.millis() >= deadline) {
                        throw new Undelivered(
                                "Splunk.AckTimeout", "The HEC acknowledgement did not come within its timeout.");
                    }
                    request.pauseBeforePoll(polls);
                }
            }
        }
    }
}
