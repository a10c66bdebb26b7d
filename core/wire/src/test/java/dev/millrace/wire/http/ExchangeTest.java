package dev.millrace.wire.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.EOFException;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

@ParameterizedClass
@EnumSource(Version.class)
class ExchangeTest {
    @AutoClose
    private final TestServer server = TestServer.withoutTimeOuts();

    private final Connection client;

    ExchangeTest(Version version) throws IOException {
        client = server.connect(version);
    }

    @Test
    void oneConnectionServesBodiesFromEmptyToTheLargest() throws IOException {
        for (int length : List.of(0, 1, 65_536, 65_537, BufferedRequest.MAX_BODY_BYTES, 2)) {
            byte[] bytes = new byte[length];
            new Random(length).nextBytes(bytes);

            Connection.Reply reply = client.post("/echo", new String(bytes, ISO_8859_1));

            assertThat(Arrays.mismatch(reply.body().getBytes(ISO_8859_1), bytes))
                    .isNegative();
            assertThat(reply.headers())
                    .containsEntry("content-length", String.valueOf(length))
                    .containsKey("date");
        }
    }

    @Test
    void aRequestMayArriveByteByByteAndWithoutALength() throws IOException {
        for (byte next : client.head("POST", "/echo", Map.of())) {
            client.sendBytes(new byte[] {next});
        }
        client.sendBody("o");
        client.sendBody("k");
        client.endBody();

        assertThat(client.readReply().summary()).isEqualTo("200 ok");
    }

    @Test
    void aClientThatExpectsContinueIsToldToGoOn() throws IOException {
        client.sendBytes(client.head("POST", "/echo", Map.of("content-length", "2", "expect", "100-continue")));
        assertThat(client.readReply().status()).isEqualTo(100);

        client.sendBody("ok");
        client.endBody();

        assertThat(client.readReply().summary()).isEqualTo("200 ok");
    }

    @Test
    void aHeadRequestGetsTheLengthAndNoBody() throws IOException {
        client.send("HEAD", "/memory", "");

        Connection.Reply reply = client.readReply();

        assertThat(reply.headers()).containsEntry("content-length", "5");
        assertThat(reply.body()).isEmpty();
        assertThat(client.post("/echo", "next").summary()).isEqualTo("200 next");
    }

    @Test
    void aBodyAnnouncedAsTooLargeIsRefusedInPlaceOfContinue() throws IOException {
        String length = String.valueOf(BufferedRequest.MAX_BODY_BYTES + 1);

        client.sendBytes(client.head("POST", "/echo", Map.of("content-length", length, "expect", "100-continue")));

        assertThat(client.readReply().summary()).isEqualTo("413 RequestEntityTooLargeException");
    }

    @Test
    void aClientThatReadsOnlyAfterSendingFarTooMuchStillGetsItsRefusal() throws IOException {
        client.sendBytes(client.head("POST", "/echo", Map.of()));
        client.sendBody("x".repeat(2 * BufferedRequest.MAX_BODY_BYTES));
        client.endBody();

        assertThat(client.readReply().summary()).isEqualTo("413 RequestEntityTooLargeException");
        assertThat(server.handler.calls).hasValue(0);
    }

    @Test
    void aHandlerThatFailsEndsTheExchangeWithoutAReply() {
        assertThatThrownBy(() -> client.post("/broken", "")).isInstanceOf(EOFException.class);
    }

    @Test
    void aStreamedReplyHasItsPiecesInOrder() throws IOException {
        client.send("POST", "/stream", "");
        ReplyStream stream = server.handler.opened.join();

        for (String text : List.of("one ", "two")) {
            ReplyBody piece = stream.newPiece();
            piece.write(text.getBytes(UTF_8));
            stream.send(piece).join();
        }
        stream.end();

        assertThat(client.readReply().summary()).isEqualTo("200 one two");
        assertThat(client.post("/echo", "next").summary()).isEqualTo("200 next");
    }

    @Test
    void aStreamedReplyLearnsThatItsClientHasGone() throws IOException {
        client.send("POST", "/stream", "");
        ReplyStream stream = server.handler.opened.join();

        client.close();

        assertThat(stream.closed()).succeedsWithin(TestServer.TIMEOUT);
    }
}
