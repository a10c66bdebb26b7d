package dev.millrace.console;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;

import dev.millrace.base.Scope;
import dev.millrace.console.routing.Viewer;
import dev.millrace.console.status.DeliveryMonitor;
import dev.millrace.console.status.DeliverySummary;
import dev.millrace.delivery.activity.DeliveryReport;
import dev.millrace.delivery.kinesis.StreamReference;
import dev.millrace.firehose.destinations.iceberg.IcebergSettings;
import dev.millrace.firehose.destinations.s3.ExtendedS3Settings;
import dev.millrace.firehose.model.DeliveryStream;
import dev.millrace.firehose.model.Settings;
import dev.millrace.firehose.processing.Processors;
import dev.millrace.prices.AccountPlans;
import dev.millrace.prices.Bill;
import dev.millrace.prices.Comparison;
import dev.millrace.prices.FirehoseLoad;
import dev.millrace.prices.Plan;
import dev.millrace.prices.Rates;
import dev.millrace.prices.StreamLoad;
import dev.millrace.prices.StreamPrices;
import dev.millrace.streams.activity.StreamActivities;
import dev.millrace.streams.activity.StreamReport;
import dev.millrace.streams.activity.WritePeak;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import dev.millrace.streams.naming.StreamArn;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.firehose.model.DeliveryStreamType;
import software.amazon.awssdk.services.firehose.model.ProcessorType;

/** Prices a month of the traffic that an account's streams have really had, with their settings as they are now. */
public record MeteredCost(
        Catalog catalog, StreamActivities activities, DeliveryMonitor deliveries, Rates rates, InstantSource clock) {
    // A stream and its Firehose stream are metered over different periods, so their figures never quite agree.
    private static final double METERING_ERROR = 0.01;

    /** The reply of the cost route. */
    public record Statement(String ratesDate, List<Region> regions) {}

    /**
     * {@code allStreams} includes Advantage's minimum once. Each single stream's price includes it as if the stream
     * were alone.
     */
    public record Region(
            String region, Comparison allStreams, List<OfStream> streams, List<OfFirehose> firehoseStreams) {}

    /**
     * What one stream would cost.
     *
     * @param cheapest if the stream were alone
     * @param amongAll its plan in the cheapest of {@code allStreams}
     */
    public record OfStream(
            String name,
            String mode,
            double meteredSeconds,
            List<Bill> plans,
            @Nullable String cheapest,
            @Nullable String amongAll) {}

    public record OfFirehose(String name, double meteredSeconds, Bill bill) {}

    /** Leaves out what the viewer may not describe. May block. */
    public Statement of(Viewer viewer) {
        List<DataStream> streams = catalog.all().stream()
                .filter(stream -> viewer.may(Viewer.toDescribe(stream.arn())))
                .toList();
        List<DeliverySummary> listed = deliveries.all().stream()
                .filter(delivery -> viewer.may(delivery.describe()))
                .toList();
        return new Statement(
                rates.date().toString(),
                Stream.concat(
                                streams.stream().map(stream -> stream.arn().scope()),
                                listed.stream().map(DeliverySummary::scope))
                        .map(Scope::region)
                        .distinct()
                        .sorted()
                        .map(region -> regionOf(
                                region,
                                streams.stream()
                                        .filter(stream ->
                                                stream.arn().scope().region().equals(region))
                                        .toList(),
                                listed.stream()
                                        .filter(delivery ->
                                                delivery.scope().region().equals(region))
                                        .toList()))
                        .toList());
    }

    private Region regionOf(String region, List<DataStream> streams, List<DeliverySummary> listed) {
        long now = clock.millis();
        List<StreamArn> arns = streams.stream().map(DataStream::arn).toList();
        Map<String, StreamReport> reports = activities.report(arns, now);
        Map<String, WritePeak> peaks = activities.peaks(arns, now);
        List<DeliverySummary> firehoses = listed.stream()
                .filter(delivery -> delivery.kind() == DeliverySummary.Kind.FIREHOSE)
                .toList();
        Map<UUID, DeliveryMonitor.RuntimeState> runtimeStates = deliveries.runtimeStates(firehoses, false);
        Function<DeliverySummary, DeliveryReport.Usage> usages = firehose ->
                requireNonNull(runtimeStates.get(firehose.id())).report().usage();
        Map<String, List<DeliverySummary>> bySource = listed.stream().collect(groupingBy(DeliverySummary::sourceKey));

        List<DataStream> metered = streams.stream()
                .filter(stream -> reports.containsKey(stream.arn().toString()))
                .toList();
        List<StreamReport.Usage> traffic = metered.stream()
                .map(stream ->
                        requireNonNull(reports.get(stream.arn().toString())).usage())
                .toList();
        List<List<Plan>> plans = new ArrayList<>();
        for (int at = 0; at < metered.size(); at++) {
            DataStream stream = metered.get(at);
            StreamLoad load = loadOf(
                    stream,
                    traffic.get(at),
                    peaks.getOrDefault(stream.arn().toString(), WritePeak.NONE),
                    bySource.getOrDefault(StreamReference.of(stream).key(), List.of()),
                    usages);
            plans.add(StreamPrices.plansOf(load, FirehoseLoad.inPlaceOf(load), rates));
        }
        AccountPlans account = AccountPlans.of(plans, rates);
        return new Region(
                region,
                account.comparison(),
                IntStream.range(0, metered.size())
                        .mapToObj(at -> {
                            Comparison alone = Comparison.alone(plans.get(at), rates);
                            return new OfStream(
                                    metered.get(at).arn().name(),
                                    metered.get(at).settings().mode().toString(),
                                    (now - traffic.get(at).sinceMillis()) / 1000.0,
                                    alone.plans(),
                                    alone.cheapest(),
                                    account.choices().isEmpty()
                                            ? null
                                            : account.choices().get(at));
                        })
                        .toList(),
                firehoses.stream()
                        .map(firehose -> {
                            DeliveryReport.Usage usage = usages.apply(firehose);
                            return new OfFirehose(
                                    firehose.name(),
                                    (now - usage.sinceMillis()) / 1000.0,
                                    loadOf(requireNonNull(firehose.firehose()), usage)
                                            .price(rates));
                        })
                        .toList());
    }

    /**
     * One delivery to S3 and one to a table can be priced as a channel or as Firehose. Any further delivery counts as
     * an ordinary reader.
     */
    private static StreamLoad loadOf(
            DataStream stream,
            StreamReport.Usage usage,
            WritePeak peak,
            List<DeliverySummary> fed,
            Function<DeliverySummary, DeliveryReport.Usage> usages) {
        Map<String, DeliverySummary> movable = fed.stream()
                .filter(MeteredCost::suitsChannel)
                .collect(toMap(
                        DeliverySummary::destination,
                        delivery -> delivery,
                        (one, other) -> one.kind() == DeliverySummary.Kind.CHANNEL ? one : other));
        double polled = usage.polledBytes()
                - movable.values().stream()
                        .filter(delivery -> delivery.kind() == DeliverySummary.Kind.FIREHOSE)
                        .mapToDouble(firehose -> usages.apply(firehose).read().bytes())
                        .sum();
        boolean isPolled = polled > METERING_ERROR * usage.polledBytes();
        int consumers = stream.consumers().all().size();
        return new StreamLoad(
                usage.written(),
                isPolled ? polled : 0,
                usage.oldPolledBytes(),
                usage.pushedBytes(),
                consumers,
                StreamLoad.shardsToWrite(peak.records(), peak.bytes()),
                stream.settings().retention().hours(),
                movable.containsKey(DeliverySummary.S3),
                movable.containsKey(DeliverySummary.ICEBERG),
                isPolled || consumers > 0 || movable.isEmpty() || fed.size() > 1);
    }

    private static boolean suitsChannel(DeliverySummary delivery) {
        DeliveryStream firehose = delivery.firehose();
        if (firehose == null || delivery.kind() != DeliverySummary.Kind.FIREHOSE) {
            return delivery.kind() == DeliverySummary.Kind.CHANNEL;
        }
        Settings settings = firehose.destination().settings();
        return firehose.backup().isEmpty()
                && Processors.of(firehose.destination()).isEmpty()
                && ExtendedS3Settings.of(settings).conversion().isEmpty()
                && !ExtendedS3Settings.of(settings).partitions()
                && (delivery.destination().equals(DeliverySummary.S3)
                        || (delivery.destination().equals(DeliverySummary.ICEBERG)
                                && settings.as(IcebergSettings.class).appendOnly()));
    }

    private static FirehoseLoad loadOf(DeliveryStream stream, DeliveryReport.Usage usage) {
        ExtendedS3Settings s3 = ExtendedS3Settings.of(stream.destination().settings());
        return new FirehoseLoad(
                stream.takesPuts() ? usage.put() : usage.read(),
                stream.input().type() == DeliveryStreamType.MSK_AS_SOURCE
                        ? FirehoseLoad.Tariff.FROM_KAFKA
                        : switch (stream.destination().type()) {
                            case DeliverySummary.ICEBERG -> FirehoseLoad.Tariff.TO_ICEBERG;
                            case "Snowflake" -> FirehoseLoad.Tariff.TO_SNOWFLAKE;
                            default -> FirehoseLoad.Tariff.PLAIN;
                        },
                s3.conversion().isPresent(),
                Processors.of(stream.destination()).has(ProcessorType.DECOMPRESSION),
                s3.partitions()
                        ? new FirehoseLoad.Partitioning(usage.writtenBytes(), usage.objects(), usage.jqSeconds())
                        : null);
    }
}
