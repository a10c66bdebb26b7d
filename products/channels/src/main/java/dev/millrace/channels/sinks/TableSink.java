package dev.millrace.channels.sinks;

import static java.util.Objects.requireNonNull;

import dev.millrace.access.Actor;
import dev.millrace.base.Arn;
import dev.millrace.channels.model.Channel;
import dev.millrace.channels.model.Destination;
import dev.millrace.channels.model.PinnedSchema;
import dev.millrace.delivery.engine.Batch;
import dev.millrace.delivery.engine.TableBatch;
import dev.millrace.glue.registry.SchemaArn;
import dev.millrace.glue.registry.Schemas;
import dev.millrace.iceberg.catalog.Catalogs;
import dev.millrace.iceberg.rows.JsonRows;
import dev.millrace.iceberg.tables.ManagedTable;
import dev.millrace.objects.Buckets;
import dev.millrace.objects.WriteOptions;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.function.UnaryOperator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.services.kinesis.model.RecordFormatType;

/** Appends each batch to an Iceberg table in one commit. Its dead letters are written before that. */
public final class TableSink implements ChannelSink {
    private static final Logger LOG = LoggerFactory.getLogger(TableSink.class);

    private final Schemas schemas;
    private final Channel.Input input;
    private final Destination.TableTarget target;
    private final PinnedSchema pinned;
    private final JsonRows rows;
    private final ManagedTable table;
    private final DeadLetterQueue deadLetters;

    public TableSink(
            Catalogs catalogs,
            Buckets buckets,
            Actor role,
            Path scratch,
            Schemas schemas,
            Channel channel,
            PinnedSchema pinned) {
        Destination destination = channel.definition().destination();
        this.schemas = schemas;
        this.input = channel.definition().input();
        this.target = requireNonNull(destination.table());
        this.pinned = pinned;
        this.rows = new JsonRows(pinned.definition(), target.partitionColumn());
        rows.flaws().forEach(flaw -> LOG.warn("{} does not enforce all of its schema: {}", channel.jobName(), flaw));
        this.table = new ManagedTable(
                catalogs,
                role,
                scratch,
                target.name(),
                channel.arn().uuid(),
                rows,
                new WriteOptions(null, null, destination.kmsKeyId()));
        this.deadLetters = new DeadLetterQueue(buckets, channel);
    }

    @Override
    public void prepare() throws IOException {
        deadLetters.prepare();
        table.create(
                switch (target.compression()) {
                    case ZSTD -> "zstd";
                    case SNAPPY -> "snappy";
                    default -> "uncompressed";
                });
    }

    @Override
    public boolean isSlow() {
        return rows.hasSlowPattern();
    }

    @Override
    public void deliver(Batch batch) throws IOException {
        UnaryOperator<ByteBuffer> unwrap = input.format() == RecordFormatType.GSR_JSON
                ? new RegistryFraming(schemas, SchemaArn.of(Arn.parse(requireNonNull(input.schemaArn()))), pinned, rows)
                        ::unwrap
                : UnaryOperator.identity();
        new TableBatch(
                        batch,
                        target.name(),
                        intake -> deadLetters.sift(batch, data -> intake.add(unwrap.apply(data))),
                        refused -> deadLetters.recount(batch, refused),
                        () -> {})
                .appendTo(table);
    }

    @Override
    public void abandon(Batch batch) throws IOException {
        TableBatch.toAbandon(batch, target.name()).abandonIn(table);
        deadLetters.discardUnfinished(batch);
    }
}
