package dev.millrace.bench.replay;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.bench.load.Encoding;
import dev.millrace.bench.load.Load;
import dev.millrace.bench.load.Outcome;
import dev.millrace.bench.load.Page;
import dev.millrace.bench.load.Workload;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ExchangeTest {
    private static final String BODY = "{\"Records\":[{\"Data\":\"AAAA\"}],\"NextShardIterator\":\"next\"}";

    private final Exchange exchange = new Exchange(Encoding.JSON);
    private final EmbeddedChannel channel = new EmbeddedChannel(Exchange.decoder(), exchange);

    @Test
    void repliesWithALengthAndInChunksCountAlike() {
        String chunks =
                BODY.chars().mapToObj(next -> "1\r\n" + (char) next + "\r\n").collect(joining());

        List<CompletableFuture<Reply>> replies = List.of(
                receive("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n" + chunks + "0\r\n\r\n"),
                receive("HTTP/1.1 200 OK\r\nContent-Length: " + BODY.length() + "\r\n\r\n" + BODY));

        assertThat(replies)
                .extracting(reply -> reply.getNow(null).asPage(Workload.usual(Load.GET_RECORDS), "before"))
                .containsOnly(new Page(Outcome.done(1, 3), "next"));
    }

    @Test
    void aConnectionLostInMidReplyFailsTheCall() {
        CompletableFuture<Reply> reply = receive("HTTP/1.1 200 OK\r\nContent-Length: 999\r\n\r\n" + BODY);

        channel.finishAndReleaseAll();

        assertThat(reply).isCompletedExceptionally();
    }

    @Test
    void anotherProtocolFailsTheCall() {
        assertThat(receive("220 ready\r\n")).isCompletedExceptionally();
    }

    private CompletableFuture<Reply> receive(String bytes) {
        CompletableFuture<Reply> reply = new CompletableFuture<>();
        exchange.expect(reply);
        channel.writeInbound(Unpooled.copiedBuffer(bytes, US_ASCII));
        return reply;
    }
}
