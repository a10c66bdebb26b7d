package dev.millrace.iceberg.tables;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.base.BadRecordException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CancellationException;

/** A batch that is a replay from its second feeding on. */
final class TestBatch implements DeliveryTable.Records {
    final List<String> errors = new ArrayList<>();

    boolean current = true;

    /** Runs once, between the writing of an attempt's files and its commit. */
    TableMaintenance.Chore beforeCommit = () -> {};

    Map<String, DeliveryTable.Refused> refusedEarlier = Map.of();

    private final UUID id = UUID.randomUUID();
    private final long number;
    private final List<String> records;
    private boolean knownByNumber;
    private int attempts;

    TestBatch(long number, List<String> records) {
        this.number = number;
        this.records = records;
    }

    /** Makes it one that was half done when batches were marked by number. */
    TestBatch knownByNumber() {
        knownByNumber = true;
        attempts = 2;
        return this;
    }

    @Override
    public UUID id() {
        return id;
    }

    @Override
    public long number() {
        return number;
    }

    @Override
    public boolean isKnownByNumber() {
        return knownByNumber;
    }

    @Override
    public boolean isReplay() {
        return attempts > 1;
    }

    @Override
    public Map<String, DeliveryTable.Refused> feed(DeliveryTable.Intake intake) throws IOException {
        attempts++;
        errors.clear();
        for (String record : records) {
            try {
                intake.add(ByteBuffer.wrap(record.getBytes(UTF_8)));
            } catch (BadRecordException e) {
                errors.add(String.valueOf(e.getMessage()));
            }
        }
        return errors.isEmpty() ? Map.of() : Map.of("misfit", new DeliveryTable.Refused(errors.size(), 0));
    }

    @Override
    public void foundCommitted(Map<String, DeliveryTable.Refused> refused) {
        refusedEarlier = refused;
    }

    @Override
    public void filesAreWhole() {
        TableMaintenance.Chore once = beforeCommit;
        beforeCommit = () -> {};
        try {
            once.run();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void committed(DeliveryTable.Commit commit) {}

    @Override
    public void checkWanted() {}

    @Override
    public void requireCurrent() {
        if (!current) {
            throw new CancellationException("The delivery has moved on");
        }
    }

    @Override
    public String label() {
        return "delivery=test";
    }
}
