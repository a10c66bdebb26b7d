package dev.millrace.wire.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Speaks HTTP/1.1, and may send requests ahead of their replies. */
final class Http1Connection extends Connection {
    private final Queue<String> unansweredMethods = new ConcurrentLinkedQueue<>();
    private boolean chunked;

    Http1Connection(int port) throws IOException {
        super(port);
    }

    @Override
    byte[] head(String method, String path, Map<String, String> headers) {
        unansweredMethods.add(method);
        chunked = !headers.containsKey("content-length");
        StringBuilder head = new StringBuilder(method + " " + path + " HTTP/1.1\r\nhost: localhost\r\n");
        headers.forEach((name, value) -> head.append(name + ": " + value + "\r\n"));
        return head.append(chunked ? "transfer-encoding: chunked\r\n\r\n" : "\r\n")
                .toString()
                .getBytes(ISO_8859_1);
    }

    @Override
    void sendBody(String part) throws IOException {
        sendBytes((chunked ? Integer.toHexString(part.length()) + "\r\n" + part + "\r\n" : part).getBytes(ISO_8859_1));
    }

    @Override
    void endBody() throws IOException {
        // An empty chunk ends a chunked body, and any other has ended already.
        sendBody("");
    }

    @Override
    Reply readReply() throws IOException {
        String statusLine = readLine();
        assertThat(statusLine).startsWith("HTTP/1.1 ");
        int status = Integer.parseInt(statusLine.substring(9, 12));
        Map<String, String> headers = new HashMap<>();
        for (String line = readLine(); !line.isEmpty(); line = readLine()) {
            String[] header = line.split(": ", 2);
            headers.put(header[0].toLowerCase(Locale.ROOT), header[1]);
        }
        if (status == 100 || "HEAD".equals(unansweredMethods.poll())) {
            return new Reply(status, headers, "");
        }
        String length = headers.get("content-length");
        return new Reply(status, headers, length == null ? readChunks() : readText(Integer.parseInt(length)));
    }

    private String readChunks() throws IOException {
        StringBuilder body = new StringBuilder();
        int length;
        do {
            length = Integer.parseInt(readLine(), 16);
            body.append(readText(length));
            readLine();
        } while (length > 0);
        return body.toString();
    }

    private String readText(int length) throws IOException {
        byte[] bytes = new byte[length];
        in.readFully(bytes);
        return new String(bytes, ISO_8859_1);
    }

    private String readLine() throws IOException {
        StringBuilder line = new StringBuilder();
        for (int next; (next = in.readUnsignedByte()) != '\n'; ) {
            line.append((char) next);
        }
        return line.toString().strip();
    }
}
