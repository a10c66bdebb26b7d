package dev.millrace.acceptance.soak;

import static dev.millrace.acceptance.harness.Await.eventually;
import static dev.millrace.acceptance.harness.TestFirehose.processor;
import static dev.millrace.acceptance.harness.TestFirehose.processors;
import static dev.millrace.acceptance.harness.TestFirehose.query;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.acceptance.firehose.GlueTable;
import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.StubServer;
import dev.millrace.acceptance.harness.TestChannel;
import dev.millrace.acceptance.harness.TestFirehose;
import dev.millrace.acceptance.harness.TestFunction;
import dev.millrace.acceptance.harness.TestStream;
import dev.millrace.acceptance.kcl.Application;
import dev.millrace.acceptance.kcl.KclWorker;
import dev.millrace.acceptance.soak.ReceivedEvents.Promise;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Stream;

/** One of each kind of consumer, all on one stream. */
final class Consumers implements AutoCloseable {
    private final ReceivedEvents kcl = new ReceivedEvents("the KCL", Promise.AT_LEAST_ONCE_IN_ORDER);
    private final ReceivedEvents trigger = new ReceivedEvents("the trigger", Promise.AT_LEAST_ONCE_IN_ORDER);
    private final Lakehouse house;
    private final TestChannel objectChannel;
    private final TestChannel tableChannel;
    private final TestFirehose firehose;
    private final FanOut fanOut;
    private final Application application;
    private final Journal journal;

    Consumers(Deployment deployment, TestStream stream) throws IOException {
        house = deployment.house();
        Server server = house.server();
        objectChannel = ChannelRequest.toObjects(stream).create(house);
        tableChannel = ChannelRequest.toTable(server, stream, Event.SCHEMA).create(house);
        firehose = TestFirehose.toS3(
                house,
                stream,
                String.join(
                        ", ",
                        "Prefix: '~/data/half=!{partitionKeyFromQuery:half}/', DynamicPartitioningConfiguration: {Enabled: true}",
                        processors(
                                processor("Lambda", "LambdaArn", function("transform", Consumers::unchanged)),
                                query("{half: (.id % 2)}")),
                        GlueTable.create(server, "id bigint", "at timestamp", "text string")
                                .conversion()));
        server.lambda()
                .createEventSourceMapping(request -> request.eventSourceArn(stream.arn())
                        .functionName(function(Deployment.TRIGGERED_FUNCTION, this::triggered))
                        .startingPosition("TRIM_HORIZON")
                        .batchSize(1000)
                        .parallelizationFactor(2));
        List<Node> nodes = deployment.nodes();
        fanOut = new FanOut(nodes.get(nodes.size() - 1).clients().subscribing(), stream);
        application = new Application(server, KclWorker.Retrieval.POLLING, 1, stream);
        journal = new Journal(application.journalFile());
    }

    /** Unlike a {@link TestFunction}, it keeps none of its calls. */
    private static String function(String name, StubServer.Script script) {
        TestFunction function = new TestFunction(name, List.of());
        StubServer.serve(URI.create(function.url()).getPath(), script);
        return function.arn();
    }

    private static StubServer.Reply unchanged(StubServer.Call call) throws IOException {
        return TestFunction.answerEach(call, TestFunction::ok);
    }

    private StubServer.Reply triggered(StubServer.Call call) throws IOException {
        for (JsonNode record : call.document().get("Records")) {
            trigger.add(new String(record.at("/kinesis/data").binaryValue(), UTF_8));
        }
        return StubServer.Reply.of(200, "null");
    }

    /** Waits for those that would let records expire. Channels and Firehose hold the stream's trimming back. */
    void awaitReadersHave(BitSet events) {
        eventually().pollInterval(Duration.ofMillis(500)).untilAsserted(() -> {
            journal.readOn(line -> kcl.add(line.substring(line.indexOf(' ') + 1)));
            Stream.of(kcl, trigger, fanOut.received()).forEach(reader -> reader.assertHasAll(events));
        });
    }

    int finishedShards() {
        return fanOut.finishedShards();
    }

    /** The producers must have stopped. */
    List<String> violations(Acknowledgements acknowledgements) {
        // A flush covers what is stored, and so the events in doubt too.
        eventually().untilAsserted(() -> {
            objectChannel.flush();
            tableChannel.flush();
            firehose.flush();
        });
        ReceivedEvents objects = objects();
        BitSet stored = objects.seen();
        awaitReadersHave(stored);
        return Stream.of(kcl, fanOut.received(), trigger, objects, table(), converted())
                .peek(System.out::println)
                .flatMap(consumer -> consumer.violations(acknowledgements, stored).stream())
                .toList();
    }

    private ReceivedEvents objects() {
        ReceivedEvents objects = new ReceivedEvents("the channel to objects", Promise.ONCE_IN_ORDER);
        for (String key : objectChannel.objectKeys()) {
            // Their keys do not say which object came first.
            objects.forgetOrder();
            new String(house.read(key), UTF_8).lines().forEach(objects::add);
        }
        assertThat(objectChannel.deadLetters()).isEmpty();
        return objects;
    }

    private ReceivedEvents table() {
        ReceivedEvents table = new ReceivedEvents("the channel to a table", Promise.ONCE);
        addRows(tableChannel.engine("pyiceberg", "test"), table);
        tableChannel
                .deadLetters()
                .forEach(letter ->
                        table.add(fanOut.flawed(letter.get("sequenceNumber").asText())));
        return table;
    }

    private ReceivedEvents converted() {
        ReceivedEvents converted = new ReceivedEvents("Firehose", Promise.ONCE);
        addRows(firehose.open("parquet_in_pyarrow", "data/"), converted);
        int untransformed = 0;
        for (JsonNode error : firehose.errors("")) {
            Event event = Event.parse(TestFirehose.rawText(error));
            converted.add(event);
            if (!event.isFlawed()) {
                assertThat(error.path("errorCode").asText())
                        .as("why a sound event failed")
                        .startsWith("Lambda.");
                untransformed++;
            }
        }
        // The function is away for a ninth of the time, which outlasts Firehose's retries.
        System.out.printf("Firehose's error output: %,d sound events%n", untransformed);
        assertThat(untransformed).isLessThan(converted.seen().cardinality() / 9);
        return converted;
    }

    private static void addRows(JsonNode rows, ReceivedEvents received) {
        for (JsonNode row : rows) {
            Event event = Event.ofRow(row);
            assertThat(event.isFlawed()).as("%s is flawed", event).isFalse();
            received.add(event);
        }
    }

    @Override
    public void close() throws IOException {
        fanOut.close();
        application.close();
        journal.close();
    }
}
