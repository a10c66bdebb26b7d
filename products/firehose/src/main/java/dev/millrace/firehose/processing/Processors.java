package dev.millrace.firehose.processing;

import dev.millrace.firehose.model.Configuration;
import dev.millrace.firehose.model.DestinationSettings;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.firehose.model.Settings;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.firehose.model.ProcessingConfiguration;
import software.amazon.awssdk.services.firehose.model.Processor;
import software.amazon.awssdk.services.firehose.model.ProcessorType;

/** The processors that a destination has enabled. They run in a fixed order, whatever the order of their list. */
public final class Processors {
    private static final String MEMBER = "ProcessingConfiguration";
    private static final int MAX_PROCESSORS = 5;

    private final Set<ProcessorType> types = EnumSet.noneOf(ProcessorType.class);
    private boolean extractsMessages;
    private @Nullable Deaggregator deaggregator;
    private @Nullable LambdaOptions lambda;
    private @Nullable String query;

    private Processors(Settings destination) {
        ProcessingConfiguration given = destination
                .as(DestinationSettings.class)
                .processingConfiguration()
                .orElse(null);
        if (given != null && Boolean.TRUE.equals(given.enabled())) {
            List<Processor> all = given.processors();
            FirehoseErrors.require(
                    !all.isEmpty() && all.size() <= MAX_PROCESSORS,
                    "A maximum of 5 and a minimum of 1 processor needs to be supplied when processing is enabled.");
            all.forEach(this::add);
            FirehoseErrors.require(
                    has(ProcessorType.DECOMPRESSION) || !has(ProcessorType.CLOUD_WATCH_LOG_PROCESSING),
                    "CloudWatchLogProcessing can only be enabled together with the Decompression processor.");
        }
    }

    /** Throws AWS's error if the destination's processors break its rules. */
    public static Processors of(Configuration destination) {
        return destination.settings().as(Processors.class, Processors::new);
    }

    /** Fills in the parameters that AWS fills in, and drops those that it drops. */
    public static Settings completed(Settings destination, LambdaOptions.Defaults defaults) {
        DestinationSettings common = destination.as(DestinationSettings.class);
        ProcessingConfiguration given = common.processingConfiguration().orElse(null);
        if (given == null) {
            return destination;
        }
        List<Processor> all = given.processors().stream()
                .map(processor -> switch (processor.type()) {
                    case LAMBDA -> LambdaOptions.completed(processor, common.role(), defaults);
                    case APPEND_DELIMITER_TO_RECORD ->
                        processor.toBuilder().parameters(List.of()).build();
                    default -> processor;
                })
                .toList();
        return destination.with(
                MEMBER,
                Settings.of(given.toBuilder()
                        .enabled(Boolean.TRUE.equals(given.enabled()))
                        .processors(all)
                        .build()));
    }

    /** Removes the list of processors if an update has a ProcessingConfiguration, which replaces that list. */
    public static Settings beforeUpdate(Settings destination, Settings update) {
        return update.has(MEMBER)
                ? destination.with(MEMBER, destination.member(MEMBER).without("Processors"))
                : destination;
    }

    public boolean has(ProcessorType type) {
        return types.contains(type);
    }

    public boolean isEmpty() {
        return types.isEmpty();
    }

    /** Whether records need a {@link Pipeline}. A delimiter alone needs none, since it is added as records are written. */
    public boolean needPipeline() {
        return types.stream().anyMatch(type -> type != ProcessorType.APPEND_DELIMITER_TO_RECORD);
    }

    /** Throws AWS's error for a destination-specific processor that is not among {@code taken}. */
    public void refuseAllBut(ProcessorType... taken) {

        Stream.of(
                        ProcessorType.RECORD_DE_AGGREGATION,
                        ProcessorType.METADATA_EXTRACTION,
                        ProcessorType.APPEND_DELIMITER_TO_RECORD)
                .filter(type -> !List.of(taken).contains(type))
                .forEach(type -> refuse("with another kind of destination", type));
    }

    /** Throws AWS's error if any of these is enabled. {@code unless} ends the sentence. */
    public void refuse(String unless, ProcessorType... refused) {
        for (ProcessorType type : refused) {
            FirehoseErrors.require(!has(type), "The " + type + " processor can only be used " + unless + ".");
        }
    }

    public Optional<String> query() {
        return Optional.ofNullable(query);
    }

    public Optional<LambdaOptions> lambda() {
        return Optional.ofNullable(lambda);
    }

    boolean extractsMessages() {
        return extractsMessages;
    }

    @Nullable
    Deaggregator deaggregator() {
        return deaggregator;
    }

    private void add(Processor processor) {
        FirehoseErrors.require(
                types.add(processor.type()), "Cannot have more than 1 " + processor.type() + " processor.");
        switch (processor.type()) {
            case DECOMPRESSION -> {
                // AWS's console sends NumberOfRetries. It is ignored, since a retry would give the same result.
                Parameters given = new Parameters(processor, "CompressionFormat", "NumberOfRetries");
                if (given.has("CompressionFormat")) {
                    given.choice("CompressionFormat", "GZIP");
                }
            }
            case CLOUD_WATCH_LOG_PROCESSING ->
                extractsMessages = new Parameters(processor, "DataMessageExtraction")
                        .choice("DataMessageExtraction", "true", "false")
                        .equals("true");
            case RECORD_DE_AGGREGATION ->
                deaggregator = Deaggregator.of(new Parameters(processor, "SubRecordType", "Delimiter"));
            case LAMBDA -> lambda = LambdaOptions.of(processor);
            case METADATA_EXTRACTION -> {
                Parameters given = new Parameters(processor, "MetadataExtractionQuery", "JsonParsingEngine");
                query = given.text("MetadataExtractionQuery");
                given.choice("JsonParsingEngine", "JQ-1.6");
            }
            default -> {}
        }
    }
}
