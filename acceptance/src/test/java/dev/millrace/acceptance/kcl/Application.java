package dev.millrace.acceptance.kcl;

import static dev.millrace.acceptance.harness.Await.eventually;
import static software.amazon.awssdk.services.dynamodb.model.AttributeValue.fromS;

import dev.millrace.acceptance.harness.Program;
import dev.millrace.acceptance.harness.Repository;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestStream;
import dev.millrace.acceptance.harness.TestTable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import software.amazon.awssdk.services.dynamodb.DynamoDbClient;
import software.amazon.awssdk.services.dynamodb.model.ResourceNotFoundException;

/** A KCL application: its workers, its lease table, and what they have processed. Closing it kills the workers. */
public final class Application implements AutoCloseable {
    private static final String LEADER = "Leader";

    private final String name = "application-" + UUID.randomUUID();
    private final Path journal =
            Files.createFile(Repository.newScratchDirectory().resolve("journal"));
    private final Map<String, Program> workers = new LinkedHashMap<>();
    private final TestTable table;

    public Application(Server server, KclWorker.Retrieval retrieval, int workerCount, TestStream... streams)
            throws IOException {
        // Not a client of the server's, which would be closed by its restart.
        table = new TestTable(
                Libraries.at(server.port(), DynamoDbClient.builder()).build(), name);
        for (int number = 0; number < workerCount; number++) {
            String id = retrieval + "-" + number;
            List<Object> arguments = new ArrayList<>(List.of(server.port(), name, id, retrieval, journal));
            Stream.of(streams).map(TestStream::name).forEach(arguments::add);
            workers.put(id, Libraries.start(KclWorker.class, arguments.toArray()));
            // In KCL 3.5.1, a worker that loses the race to create a new application's first item never starts.
            eventually()
                    .ignoreException(ResourceNotFoundException.class)
                    .until(() -> !table.get(LEADER).isEmpty());
        }
    }

    /** Returns the file in which each processed record is a line: a worker's id, a space and its text. */
    public Path journalFile() {
        return journal;
    }

    Collection<Program> workers() {
        return workers.values();
    }

    /** Returns the records' texts in the order in which they were processed, repeats included. */
    List<String> processed() {
        return journal().map(line -> line.substring(line.indexOf(' ') + 1)).toList();
    }

    boolean hasUsedEveryWorker() {
        return journal()
                        .map(line -> line.substring(0, line.indexOf(' ')))
                        .distinct()
                        .count()
                == workers.size();
    }

    private Stream<String> journal() {
        try {
            String text = Files.readString(journal);
            return text.substring(0, text.lastIndexOf('\n') + 1).lines();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Returns an attribute of each lease, by the lease's key. KCL 3 keeps other items in the table too. */
    Map<String, String> leases(String attribute) {
        return table.scan(request -> {}).stream()
                .filter(item -> item.containsKey("checkpoint"))
                .collect(Collectors.toMap(
                        item -> item.get(TestTable.KEY).s(),
                        item -> item.getOrDefault(attribute, fromS("")).s()));
    }

    boolean hasLeasesOnEveryWorker() {
        return leases("leaseOwner").values().containsAll(workers.keySet());
    }

    /** The leader is the one that hands out leases, so the other must first take its place. */
    void killLeader() {
        workers.remove(table.get(LEADER).get("ownerName").s()).close();
    }

    @Override
    public void close() {
        workers.values().forEach(Program::close);
        table.client().close();
    }
}
