package dev.millrace.bench.delivery;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.FutureTask;
import java.util.function.UnaryOperator;

/** An HTTP endpoint on loopback that discards what it gets, as cheaply as it can: the server shares its processors. */
final class Receiver implements Closeable {

    private final ServerSocketChannel listener =
            ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    private final UnaryOperator<String> replies;
    private final Queue<Long> lengths = new ConcurrentLinkedQueue<>();
    private volatile boolean accepting;

    /** {@code replies} gives the body of each reply, from the head of its request. */
    Receiver(UnaryOperator<String> replies) throws IOException {
        this.replies = replies;
        start(() -> {
            while (true) {
                SocketChannel connection = listener.accept();
                start(() -> serve(connection));
            }
        });
    }

    String address() {
        return "http://127.0.0.1:" + listener.socket().getLocalPort();
    }

    void refuse() {
        accepting = false;
        lengths.clear();
    }

    void accept() {
        accepting = true;
    }

    /** Returns the length of each body that it has taken since it last refused. */
    List<Long> lengths() {
        return List.copyOf(lengths);
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }

    private Void serve(SocketChannel connection) throws IOException {
        ByteBuffer buffer = ByteBuffer.allocateDirect(1 << 20);
        try (connection) {
            while (true) {
                String head = "";
                while (!head.contains("\r\n\r\n")) {
                    head += ISO_8859_1.decode(read(connection, buffer.clear().limit(4096)));
                }
                long length = Long.parseLong(header(head, "Content-Length"));
                for (long left = length - (head.length() - head.indexOf("\r\n\r\n") - 4); left > 0; ) {
                    left -= read(connection, buffer.clear()).remaining();
                }
                boolean taken = accepting;
                if (taken) {
                    lengths.add(length);
                }
                String body = replies.apply(head);
                connection.write(ISO_8859_1.encode(
                        "HTTP/1.1 %d -\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s"
                                .formatted(taken ? 200 : 503, body.length(), body)));
            }
        }
    }

    private static ByteBuffer read(SocketChannel connection, ByteBuffer buffer) throws IOException {
        if (connection.read(buffer) < 0) {
            throw new EOFException();
        }
        return buffer.flip();
    }

    static String header(String head, String name) {
        int start = head.indexOf(name + ": ") + name.length() + 2;
        return head.substring(start, head.indexOf('\r', start));
    }

    /** The work ends when its socket closes. */
    private static void start(Callable<Void> work) {
        Thread thread = new Thread(new FutureTask<>(work), "receiver");
        thread.setDaemon(true);
        thread.start();
    }
}
