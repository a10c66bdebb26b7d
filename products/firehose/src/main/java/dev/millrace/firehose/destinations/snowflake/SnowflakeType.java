package dev.millrace.firehose.destinations.snowflake;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.base.BadRecordException;
import dev.millrace.delivery.sinks.Request;
import dev.millrace.delivery.spi.Batch;
import dev.millrace.firehose.destinations.Credentials;
import dev.millrace.firehose.destinations.Destination;
import dev.millrace.firehose.destinations.DestinationType;
import dev.millrace.firehose.destinations.PinnedBatch;
import dev.millrace.firehose.destinations.RequestDestination;
import dev.millrace.firehose.destinations.ScratchBody;
import dev.millrace.firehose.model.Configuration;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.firehose.model.Settings;
import dev.millrace.firehose.processing.LambdaOptions;
import dev.millrace.firehose.processing.Processors;
import dev.millrace.outbound.endpoints.Endpoints;
import dev.millrace.outbound.endpoints.Secrets;
import dev.millrace.outbound.http.HttpCall;
import dev.millrace.outbound.http.OutboundClient;
import java.io.IOException;
import java.io.OutputStream;
import java.security.interfaces.RSAPrivateCrtKey;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Snowflake, through the REST API of Snowpipe Streaming. */
public record SnowflakeType(
        OutboundClient client, Endpoints endpoints, Secrets secrets, InstantSource clock, InstantSource realClock)
        implements DestinationType {
    @Override
    public String name() {
        return "Snowflake";
    }

    @Override
    public Settings completed(Settings given) {
        return given.withDefaults("""
                {"BufferingHints": {"SizeInMBs": 1, "IntervalInSeconds": 0}, "CloudWatchLoggingOptions": {"Enabled": false},
                 "DataLoadingOption": "JSON_MAPPING", "RetryOptions": {"DurationInSeconds": 60}, "S3BackupMode": "FailedDataOnly"}""");
    }

    @Override
    public LambdaOptions.Defaults lambdaDefaults() {
        return new LambdaOptions.Defaults("0.256", "30");
    }

    @Override
    public Destination open(DeliveryStream stream, Processors processors) {
        processors.refuseAllBut();
        return new SnowflakeDestination(
                stream, endpoints.forAccount(stream.scope().account()));
    }

    /** An update cannot remove a member, so a new DataLoadingOption removes the column names that it does not use. */
    @Override
    public Settings beforeUpdate(Settings before, Settings changes) {
        return switch (changes.as(SnowflakeSettings.class).dataLoadingOption()) {
            case "JSON_MAPPING" -> before.without("ContentColumnName", "MetaDataColumnName");
            case "VARIANT_CONTENT_MAPPING" -> before.without("MetaDataColumnName");
            default -> before;
        };
    }

    @Override
    public void checkChange(Configuration before, Configuration after) {
        DestinationType.requireBackupKept(before, after);
    }

    /** Appends each request under an {@link OffsetToken} of its own, so one that Snowflake has committed is never sent again. */
    private final class SnowflakeDestination implements RequestDestination {
        private static final Logger LOG = LoggerFactory.getLogger(SnowflakeDestination.class);
        private static final Duration COMMIT_TIMEOUT = Duration.ofMinutes(2);

        // Shorter than the lifetime of the access token.
        private static final Duration MAX_CHANNEL_AGE = Duration.ofMinutes(20);

        // With its metadata and compressed, this stays below the 4 MB that a request may have.
        private static final int MAX_BYTES = 3 << 20;

        private final DeliveryStream stream;
        private final SnowflakeSettings settings;
        private final Endpoints endpoints;
        private final Credentials credentials;
        private final RowMapper rows;

        private @Nullable PipeChannel open;
        private long openedMillis;

        SnowflakeDestination(DeliveryStream stream, Endpoints endpoints) {
            this.stream = stream;
            this.settings = stream.destination().as(SnowflakeSettings.class);
            this.endpoints = endpoints;
            this.credentials = new Credentials(stream.destination(), secrets);
            this.rows = new RowMapper(stream);
        }

        @Override
        public void verify() {
            FirehoseErrors.require(
                    settings.accountUrl().matches("(https://)?[\\w.-]+"),
                    "AccountUrl must have the form https://ACCOUNT" + PipeChannel.DOMAIN);
            FirehoseErrors.require(
                    !settings.snowflakeRoleConfiguration().enabled()
                            || settings.snowflakeRoleConfiguration()
                                    .snowflakeRole()
                                    .matches("\\S+"),
                    "SnowflakeRole, without spaces, is required when SnowflakeRoleConfiguration is enabled.");
            PipeChannel.accountOf(settings, endpoints);
            credentials.verify("User", settings.user());
            credentials.verify("PrivateKey", settings.privateKey());
            try {
                if (!credentials.areSecret()) {
                    signIn();
                }
            } catch (IOException e) {
                throw FirehoseErrors.invalid(e.getMessage() + ".");
            }
        }

        @Override
        public String errorType() {
            return "snowflake-failed";
        }

        @Override
        public int maxBytes() {
            return MAX_BYTES;
        }

        /** After any failure the channel is reopened, because it is unknown how much of the request it has received. */
        @Override
        public void send(Request request, PinnedBatch batch) throws IOException {
            PipeChannel kept = realClock.millis() - openedMillis < MAX_CHANNEL_AGE.toMillis() ? open : null;
            open = null;
            try (ScratchBody body = ScratchBody.gzipped(batch, out -> writeRows(request, out))) {
                if (!request.pending().isEmpty()) {
                    PipeChannel channel = kept == null ? openChannel(request) : kept;
                    if (!hasCommitted(channel, request)) {
                        warnIfAhead(channel, request.batch());
                        channel = commitOrFindCommitted(channel, body, request);
                    }
                    reportRejectedRows(channel, request);
                    open = channel;
                }
            }
        }

        @Override
        public String codeOf(IOException failure) {
            return "Snowflake.ServiceException";
        }

        /**
         * After a failure, checks whether the rows were committed. If only the reply was lost, they must not also go to the
         * error output.
         */
        private PipeChannel commitOrFindCommitted(PipeChannel channel, HttpCall.Body body, Request request)
                throws IOException {
            try {
                commit(channel, body, request);
                return channel;
            } catch (IOException failure) {
                try {
                    PipeChannel reopened = openChannel(request);
                    if (hasCommitted(reopened, request)) {
                        return reopened;
                    }
                } catch (IOException e) {
                    failure.addSuppressed(e);
                }
                throw failure;
            }
        }

        private void commit(PipeChannel channel, HttpCall.Body body, Request request) throws IOException {
            long deadline = clock.millis() + COMMIT_TIMEOUT.toMillis();
            channel.append(body, new OffsetToken(request.rank(), request.batch().id(), channel.rowErrors()));
            for (int polls = 0; !hasCommitted(channel, request); polls++) {
                if (clock.millis() >= deadline) {
                    throw new Undelivered(
                            "Snowflake.CommitTimeout",
                            "Snowflake did not commit the rows within " + COMMIT_TIMEOUT.toSeconds() + " s.");
                }
                request.pauseBeforePoll(polls);
                channel.fetchStatus();
            }
        }

        private static boolean hasCommitted(PipeChannel channel, Request request) {
            Batch batch = request.batch();
            return batch.knownByNumber()
                    ? channel.committed().coversByNumber(request.rank())
                    : channel.committed().covers(request.rank(), batch.id());
        }

        private void warnIfAhead(PipeChannel channel, Batch batch) {
            if (channel.committed().isAheadOf(batch.number(), batch.id())) {
                LOG.warn(
                        "delivery={} Snowflake is ahead of the checkpoint, as after a restore. Records that the backup still held may arrive twice",
                        stream.arn());
            }
        }

        /**
         * Snowflake loads the good rows of a request and only counts the others. Sending fewer rows to find those would load
         * the good ones twice, so all rows of the request go to the error output. A request's errors are written before the next
         * request is sent, so only the last committed one can lack them.
         */
        private void reportRejectedRows(PipeChannel channel, Request request) {
            OffsetToken committed = channel.committed();
            long rejected = channel.rowErrors() - committed.errorsBefore();
            if (rejected <= 0 || committed.batch() == null || !committed.rank().equals(request.rank())) {
                return;
            }
            List<Request.Item> sent = request.pending();
            boolean all = rejected >= sent.size();
            String message = (all
                            ? "Snowflake rejected the row."
                            : "Snowflake rejected " + rejected + " of the " + sent.size()
                                    + " rows of this request and loaded the others. It does not say which.")
                    + " Its last error: " + channel.lastError();
            sent.forEach(item -> item.reject(all ? "Snowflake.RowRejected" : "Snowflake.RowPossiblyRejected", message));
            LOG.warn("delivery={} failedRecords={} Snowflake rejected {} of them", stream.arn(), sent.size(), rejected);
        }

        private void writeRows(Request request, OutputStream out) throws IOException {
            RequestDestination.rejectLarge(request, "Snowflake.InvalidInput", "Snowflake");
            for (Request.Item item : request.pending()) {
                try {
                    out.write((rows.of(item.record()) + "\n").getBytes(UTF_8));
                } catch (BadRecordException e) {
                    item.reject("Snowflake.InvalidInput", String.valueOf(e.getMessage()));
                }
            }
        }

        /**
         * An offset token says nothing about earlier batches, so it cannot stop a node that has lost the delivery from
         * resending one. The ownership check after opening does. If another node opens the channel later, this node's
         * appends fail.
         */
        private PipeChannel openChannel(Request request) throws IOException {
            openedMillis = realClock.millis();
            String name = "MILLRACE_" + stream.id().toString().replace("-", "").toUpperCase(Locale.ROOT);
            PipeChannel channel = new PipeChannel(client, endpoints, settings, signIn(), name);
            request.batch().fence().requireCurrent();
            return channel;
        }

        private String signIn() throws IOException {
            String account = settings.host().split("\\.", 2)[0];
            RSAPrivateCrtKey key = KeyPairToken.keyOf(
                    credentials.get("private_key", settings.privateKey()),
                    credentials.optional("key_passphrase", settings.keyPassphrase()));
            return KeyPairToken.of(account, credentials.get("user", settings.user()), key, realClock.instant());
        }
    }
}
