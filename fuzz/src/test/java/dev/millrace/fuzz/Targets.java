package dev.millrace.fuzz;

import dev.millrace.access.policy.PolicyTarget;
import dev.millrace.companions.leases.ExpressionTarget;
import dev.millrace.firehose.ingest.FirehosePutTarget;
import dev.millrace.firehose.output.PrefixTarget;
import dev.millrace.store.segments.SegmentTarget;
import dev.millrace.streams.reading.IteratorTarget;
import dev.millrace.streams.writing.KinesisPutTarget;
import dev.millrace.wire.http.SignatureTarget;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Supplier;

/** Every target, by the name that {@code scripts/fuzz} takes. */
final class Targets {
    static final SortedMap<String, Supplier<Target>> ALL = new TreeMap<>(Map.ofEntries(
            Map.entry("aggregates", AggregateTarget::new),
            Map.entry("aws-chunks", AwsChunksTarget::new),
            Map.entry("expressions", ExpressionTarget::new),
            Map.entry("filters", FilterTarget::new),
            Map.entry("firehose-puts", FirehosePutTarget::new),
            Map.entry("hive-rows", HiveRowTarget::new),
            Map.entry("iterators", IteratorTarget::new),
            Map.entry("json-rows", JsonRowTarget::new),
            Map.entry("key-templates", KeyTemplateTarget::new),
            Map.entry("kinesis-puts", KinesisPutTarget::new),
            Map.entry("policies", PolicyTarget::new),
            Map.entry("prefixes", PrefixTarget::new),
            Map.entry("registry-framing", FramingTarget::new),
            Map.entry("segments", SegmentTarget::new),
            Map.entry("sequence-numbers", SequenceNumberTarget::new),
            Map.entry("shapes", ShapeTarget::new),
            Map.entry("signatures", SignatureTarget::new)));

    private Targets() {}
}
