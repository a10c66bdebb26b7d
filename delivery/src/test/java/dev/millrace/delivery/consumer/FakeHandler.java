package dev.millrace.delivery.consumer;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.base.Reason;
import dev.millrace.delivery.source.SourceRecord;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Notes each call and report as text. By default it fails any batch that has a record ending in "!". */
final class FakeHandler implements BatchHandler<String> {
    final List<String> calls = new ArrayList<>();
    final List<String> reports = new ArrayList<>();
    /** One for each try at a report, including the tries that failed. */
    final List<Failure> failures = new ArrayList<>();

    Function<List<String>, Result> reply =
            batch -> firstBad(batch) < batch.size() ? failure(Outcome.FAILED, 0) : success(batch);
    boolean hasDestination = true;
    boolean destinationIsDown;

    static Result success(List<String> batch) {
        return new Result(Outcome.RETURNED, batch.size(), null);
    }

    static Result failure(Outcome outcome, int done) {
        return new Result(outcome, done, new WorkerError("Call failed", Reason.of(outcome.name())));
    }

    /** A reply that names the first record that ends in "!". */
    static Result partial(List<String> batch) {
        return firstBad(batch) < batch.size() ? failure(Outcome.RETURNED, firstBad(batch)) : success(batch);
    }

    private static int firstBad(List<String> batch) {
        return (int) batch.stream().takeWhile(record -> !record.endsWith("!")).count();
    }

    @Override
    public boolean accepts(SourceRecord record) {
        return !convert(record).equals("unwanted");
    }

    @Override
    public String convert(SourceRecord record) {
        return new String(record.bytes(), UTF_8);
    }

    @Override
    public int sizeOf(String record) {
        return record.length();
    }

    @Override
    public String nameOf(String record) {
        return record;
    }

    @Override
    public Result handle(List<String> batch) {
        calls.add(String.join(" ", batch));
        return reply.apply(batch);
    }

    @Override
    public Optional<String> report(List<String> records, Failure failure) throws IOException {
        failures.add(failure);
        if (destinationIsDown) {
            throw new IOException("Down");
        }
        if (!hasDestination) {
            return Optional.empty();
        }
        reports.add(failure.cause() + " " + records);
        return Optional.of("queue");
    }
}
