package dev.millrace.server.cost;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toSet;

import dev.millrace.base.Scope;
import dev.millrace.delivery.activity.DeliveryReport;
import dev.millrace.delivery.engine.Source;
import dev.millrace.delivery.firehose.model.DeliveryStream;
import dev.millrace.delivery.firehose.model.Settings;
import dev.millrace.delivery.firehose.processing.Processors;
import dev.millrace.delivery.status.Deliveries;
import dev.millrace.delivery.status.Listed;
import dev.millrace.streams.activity.StreamActivities;
import dev.millrace.streams.activity.StreamReport;
import dev.millrace.streams.catalog.Catalog;
import dev.millrace.streams.catalog.DataStream;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.firehose.model.DeliveryStreamType;
import software.amazon.awssdk.services.firehose.model.ProcessorType;

/** Prices a month of the traffic that an account's streams have really had, with their settings as they are now. */
public record MeteredCost(
        Catalog catalog, StreamActivities activities, Deliveries deliveries, Rates rates, InstantSource clock) {
    /** The reply of the cost route. */
    public record Statement(String ratesDate, List<Region> regions) {}

    /** {@code allStreams} has Advantage's minimum once, where each stream has it as if it were alone. */
    public record Region(
            String region, Comparison allStreams, List<OfStream> streams, List<OfFirehose> firehoseStreams) {}

    public record OfStream(
            String name,
            String mode,
            double meteredSeconds,
            List<Bill> plans,
            @Nullable String cheapest) {}

    public record OfFirehose(String name, double meteredSeconds, Bill bill) {}

    /** It may block. */
    public Statement of(String account) {
        List<DataStream> streams = catalog.all().stream()
                .filter(stream -> stream.arn().scope().account().equals(account))
                .toList();
        List<Listed> listed = deliveries.all().stream()
                .filter(delivery -> delivery.scope().account().equals(account))
                .toList();
        return new Statement(
                rates.date().toString(),
                Stream.concat(
                                streams.stream().map(stream -> stream.arn().scope()),
                                listed.stream().map(Listed::scope))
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

    private Region regionOf(String region, List<DataStream> streams, List<Listed> listed) {
        long now = clock.millis();
        Map<String, StreamReport> reports =
                activities.report(streams.stream().map(DataStream::arn).toList(), now);
        Map<String, Set<String>> channels = listed.stream()
                .filter(delivery -> delivery.kind() == Listed.Kind.CHANNEL)
                .collect(groupingBy(Listed::feedKey, mapping(Listed::destination, toSet())));
        List<StreamLoad> loads = new ArrayList<>();
        List<OfStream> priced = new ArrayList<>();
        for (DataStream stream : streams) {
            StreamReport report = reports.get(stream.arn().toString());
            if (report != null) {
                StreamLoad load = loadOf(
                        stream,
                        report.usage(),
                        channels.getOrDefault(Source.of(stream).key(), Set.of()));
                Comparison plans = Comparison.of(load, FirehoseLoad.inPlaceOf(load), rates);
                loads.add(load);
                priced.add(new OfStream(
                        stream.arn().name(),
                        stream.settings().mode().toString(),
                        (now - report.usage().sinceMillis()) / 1000.0,
                        plans.plans(),
                        plans.cheapest()));
            }
        }
        return new Region(
                region,
                Comparison.of(loads.isEmpty() ? List.of() : StreamPrices.of(loads, rates)),
                priced,
                firehosesAmong(listed, now));
    }

    private static StreamLoad loadOf(DataStream stream, StreamReport.Usage usage, Set<String> channels) {
        return new StreamLoad(
                usage.written(),
                usage.polledBytes(),
                usage.oldPolledBytes(),
                usage.pushedBytes(),
                stream.consumers().all().size(),
                stream.shards().open().size(),
                stream.settings().retention().hours(),
                channels.contains(Listed.S3),
                channels.contains(Listed.ICEBERG));
    }

    private List<OfFirehose> firehosesAmong(List<Listed> listed, long nowMillis) {
        List<Listed> firehoses = listed.stream()
                .filter(delivery -> delivery.kind() == Listed.Kind.FIREHOSE)
                .toList();
        Map<UUID, Deliveries.Memory> memories = deliveries.recall(firehoses, false);
        return firehoses.stream()
                .map(firehose -> {
                    DeliveryReport.Usage usage =
                            requireNonNull(memories.get(firehose.id())).report().usage();
                    return new OfFirehose(
                            firehose.name(),
                            (nowMillis - usage.sinceMillis()) / 1000.0,
                            loadOf(requireNonNull(firehose.firehose()), usage).price(rates));
                })
                .toList();
    }

    private static FirehoseLoad loadOf(DeliveryStream stream, DeliveryReport.Usage usage) {
        Settings settings = stream.destination().settings();
        return new FirehoseLoad(
                stream.takesPuts() ? usage.put() : usage.read(),
                stream.input().type() == DeliveryStreamType.MSK_AS_SOURCE
                        ? FirehoseLoad.Tariff.FROM_KAFKA
                        : switch (stream.destination().type()) {
                            case Listed.ICEBERG -> FirehoseLoad.Tariff.TO_ICEBERG;
                            case "Snowflake" -> FirehoseLoad.Tariff.TO_SNOWFLAKE;
                            default -> FirehoseLoad.Tariff.PLAIN;
                        },
                settings.isEnabled("DataFormatConversionConfiguration"),
                new Processors(settings).has(ProcessorType.DECOMPRESSION),
                settings.isEnabled("DynamicPartitioningConfiguration")
                        ? new FirehoseLoad.Partitioning(usage.writtenBytes(), usage.objects(), usage.jqSeconds())
                        : null);
    }
}
