package dev.millrace.wire.http;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;

/** A client on a bare socket, which can stop at any point of an exchange. */
abstract class Connection implements AutoCloseable {
    final DataInputStream in;

    private final Socket socket;

    /** The body is text with one character for each byte. */
    record Reply(int status, Map<String, String> headers, String body) {
        String summary() {
            return status + " " + body;
        }
    }

    Connection(int port) throws IOException {
        socket = new Socket(InetAddress.getLoopbackAddress(), port);
        socket.setTcpNoDelay(true);
        socket.setSoTimeout((int) TestServer.TIMEOUT.toMillis());
        in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
    }

    /** Returns the bytes that begin a request. Without a content-length, the body's length is left open. */
    abstract byte[] head(String method, String path, Map<String, String> headers) throws IOException;

    abstract void sendBody(String part) throws IOException;

    abstract void endBody() throws IOException;

    /** Reads the next reply, interim or final. It fails with an IOException if the server cuts the reply short. */
    abstract Reply readReply() throws IOException;

    final void sendBytes(byte[] bytes) throws IOException {
        socket.getOutputStream().write(bytes);
    }

    final void sendHead(String path, int contentLength) throws IOException {
        sendBytes(head("POST", path, Map.of("content-length", String.valueOf(contentLength))));
    }

    final void send(String method, String path, String body) throws IOException {
        sendBytes(head(method, path, Map.of("content-length", String.valueOf(body.length()))));
        sendBody(body);
        endBody();
    }

    final Reply post(String path, String body) throws IOException {
        send("POST", path, body);
        return readReply();
    }

    static <T> CompletableFuture<T> inBackground(Callable<T> talk) {
        return CompletableFuture.supplyAsync(
                () -> {
                    try {
                        return talk.call();
                    } catch (Exception e) {
                        throw new IllegalStateException(e);
                    }
                },
                task -> new Thread(task).start());
    }

    /** Reads up to the end of the connection, and says whether that came before the time-out. */
    final boolean isClosedByServer() throws IOException {
        try {
            in.transferTo(OutputStream.nullOutputStream());
            return true;
        } catch (SocketException reset) {
            return true;
        } catch (SocketTimeoutException stillOpen) {
            return false;
        }
    }

    @Override
    public final void close() throws IOException {
        socket.close();
    }
}
