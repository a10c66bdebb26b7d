package dev.millrace.bench.replay;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.dataformat.cbor.CBORFactory;
import dev.millrace.bench.load.Driver;
import dev.millrace.bench.load.Encoding;
import dev.millrace.bench.load.Load;
import dev.millrace.bench.load.Outcome;
import dev.millrace.bench.load.Page;
import dev.millrace.bench.load.Workload;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class ReplyScannerTest {
    private static final Workload READS = Workload.usual(Load.GET_RECORDS);
    private static final Workload THREE_PUTS = new Workload(Load.PUT_RECORDS, Driver.REPLAY, Encoding.JSON, 1, 3, 10);

    @ParameterizedTest
    @EnumSource
    void countsRecordsAndTheirBytesInAnyMemberOrder(Encoding encoding) throws IOException {
        List<Object> records = IntStream.of(0, 1, 2, 3, 100)
                .<Object>mapToObj(size ->
                        Map.of("PartitionKey", "k", "Data", randomBytes(size), "ApproximateArrivalTimestamp", 1.5e9))
                .toList();
        Map<String, Object> members =
                Map.of("Records", records, "NextShardIterator", "a/b+c==", "MillisBehindLatest", 0);
        List<String> order = new ArrayList<>(members.keySet());

        for (int turn = 0; turn < order.size(); turn++) {
            Collections.rotate(order, 1);
            Map<String, Object> ordered = new LinkedHashMap<>();
            order.forEach(name -> ordered.put(name, members.get(name)));

            assertThat(scanInEveryPieceSize(encoding, 200, encode(encoding, ordered)))
                    .extracting(reply -> reply.asPage(READS, "before"))
                    .containsOnly(new Page(Outcome.done(5, 106), "a/b+c=="));
        }
    }

    @ParameterizedTest
    @EnumSource
    void lookalikesInKeysAndInOtherMembersAreNotCounted(Encoding encoding) throws IOException {
        byte[] body = encode(
                encoding,
                Map.of(
                        "Records",
                                List.of(Map.of(
                                        "PartitionKey",
                                        "é\\\"},{\"Data\":\"AAAA\\",
                                        "Data",
                                        new byte[7],
                                        "Extra",
                                        Map.of("Data", "AAAA"))),
                        "ChildShards",
                                List.of(Map.of(
                                        "Data",
                                        "AAAA",
                                        "NextShardIterator",
                                        "no",
                                        "ParentShards",
                                        List.of("Records")))));

        assertThat(scanInEveryPieceSize(encoding, 200, body))
                .extracting(reply -> reply.asPage(READS, "before"))
                .containsOnly(new Page(Outcome.done(1, 7), null));
    }

    @Test
    void jsonEscapesAndSpacingChangeNothing() {
        String body = """
                { "Records" : [ { "Data" : "AAAAAAAA\\/\\/\\/\\/AA\\u003d\\u003D" } ] ,
                  "NextShardIterator" : "a\\/b\\u003d" , "MillisBehindLatest" : null }
                """;

        assertThat(scanInEveryPieceSize(Encoding.JSON, 200, body.getBytes(UTF_8)))
                .extracting(reply -> reply.asPage(READS, "before"))
                .containsOnly(new Page(Outcome.done(1, 10), "a/b="));
    }

    @ParameterizedTest
    @CsvSource({"JSON, 0,", "JSON, 1200, next", "CBOR, 0,", "CBOR, 1200, next"})
    void anEmptyPageEndsAShardOnlyAtItsTip(Encoding encoding, long behind, String next) throws IOException {
        byte[] body = encode(
                encoding, Map.of("Records", List.of(), "NextShardIterator", "next", "MillisBehindLatest", behind));

        assertThat(scanInEveryPieceSize(encoding, 200, body))
                .extracting(reply -> reply.asPage(READS, "before"))
                .containsOnly(new Page(Outcome.done(0, 0), next));
    }

    @ParameterizedTest
    @EnumSource
    void refusedEntriesAreNeverDone(Encoding encoding) throws IOException {
        byte[] body = encode(
                encoding,
                Map.of(
                        "FailedRecordCount",
                        2,
                        "Records",
                        List.of(
                                Map.of(
                                        "ErrorCode",
                                        "ProvisionedThroughputExceededException",
                                        "ErrorMessage",
                                        "Rate exceeded."),
                                Map.of("SequenceNumber", "49", "ShardId", "shardId-000000000000"),
                                Map.of("ErrorCode", "InternalFailure"))));

        assertThat(scanInEveryPieceSize(encoding, 200, body))
                .extracting(reply -> reply.asPut(THREE_PUTS))
                .containsOnly(new Outcome(1, 10, 1, 1, 0));
    }

    @ParameterizedTest
    @EnumSource
    void failedRecordCountIsSubtractedEvenWithoutErrorCodes(Encoding encoding) throws IOException {
        byte[] body = encode(encoding, Map.of("FailedRecordCount", 2, "Records", Collections.nCopies(3, Map.of())));

        assertThat(scan(encoding, 200, body).asPut(THREE_PUTS)).isEqualTo(new Outcome(1, 10, 0, 2, 0));
    }

    @ParameterizedTest
    @EnumSource
    void tooFewResultsEndTheRun(Encoding encoding) throws IOException {
        Reply reply = scan(encoding, 200, encode(encoding, Map.of("Records", List.of(Map.of("SequenceNumber", "49")))));

        assertThatThrownBy(() -> reply.asPut(THREE_PUTS)).hasMessageContaining("3 records was answered with 1 results");
    }

    @ParameterizedTest
    @EnumSource
    void aThrottledCallIsCountedAndItsIteratorKept(Encoding encoding) throws IOException {
        Reply reply = scan(
                encoding, 400, encode(encoding, Map.of("__type", "kinesis#ProvisionedThroughputExceededException")));

        assertThat(reply.asPut(THREE_PUTS)).isEqualTo(new Outcome(0, 0, 3, 0, 1));
        assertThat(reply.asPage(READS, "before")).isEqualTo(new Page(new Outcome(0, 0, 0, 0, 1), "before"));
    }

    @ParameterizedTest
    @EnumSource
    void aServerFaultFailsEveryRecordWhateverItsBody(Encoding encoding) {
        Reply reply = scan(encoding, 503, "<html class=\"busy>".getBytes(UTF_8));

        assertThat(reply.asPut(THREE_PUTS)).isEqualTo(new Outcome(0, 0, 0, 3, 1));
    }

    @ParameterizedTest
    @EnumSource
    void theCallersMistakeEndsTheRun(Encoding encoding) throws IOException {
        Reply reply = scan(
                encoding,
                400,
                encode(encoding, Map.of("__type", "ResourceNotFoundException", "message", "No stream.")));

        assertThatThrownBy(() -> reply.asPut(THREE_PUTS))
                .hasMessage("PutRecords was refused with HTTP 400 ResourceNotFoundException No stream.");
    }

    @ParameterizedTest
    @EnumSource
    void aBodyCutShortIsNoReply(Encoding encoding) throws IOException {
        byte[] whole = encode(encoding, Map.of("Records", List.of(Map.of("Data", new byte[20]))));

        for (int length = 0; length < whole.length; length++) {
            Reply reply = scan(encoding, 200, Arrays.copyOf(whole, length));
            assertThatThrownBy(() -> reply.asPage(READS, "before")).hasMessageContaining("no Kinesis reply");
        }
    }

    private static Reply scan(Encoding encoding, int status, byte[] body) {
        return scan(ReplyScanner.of(encoding), status, body, body.length);
    }

    /** One scanner takes them all, as on a connection. */
    private static List<Reply> scanInEveryPieceSize(Encoding encoding, int status, byte[] body) {
        ReplyScanner scanner = ReplyScanner.of(encoding);
        return IntStream.rangeClosed(1, body.length)
                .mapToObj(size -> scan(scanner, status, body, size))
                .toList();
    }

    private static Reply scan(ReplyScanner scanner, int status, byte[] body, int pieceSize) {
        scanner.begin(status);
        for (int at = 0; at < body.length; at += pieceSize) {
            scanner.scan(Unpooled.wrappedBuffer(body, at, Math.min(pieceSize, body.length - at)));
        }
        return scanner.finish();
    }

    private static byte[] encode(Encoding encoding, Object reply) throws IOException {
        return new ObjectMapper(encoding == Encoding.CBOR ? new CBORFactory() : new JsonFactory())
                .writeValueAsBytes(reply);
    }

    private static byte[] randomBytes(int size) {
        byte[] bytes = new byte[size];
        new SplittableRandom(size).nextBytes(bytes);
        return bytes;
    }
}
