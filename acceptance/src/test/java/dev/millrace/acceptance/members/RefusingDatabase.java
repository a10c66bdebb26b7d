package dev.millrace.acceptance.members;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;

/** Speaks enough of PostgreSQL's protocol to learn a client's login and its COPY statement, and then hangs up. */
final class RefusingDatabase implements AutoCloseable {
    private static final String SEND_PASSWORD_IN_CLEAR = "\0\0\0\3";
    private static final String LOGIN_ACCEPTED = "\0\0\0\0";
    private static final String IDLE = "I";

    private final ServerSocket listener = new ServerSocket(0, 10, InetAddress.getLoopbackAddress());

    /** {@code onCopy} gets the text of the start-up message, of the password and of the statement. */
    RefusingDatabase(Consumer<String> onCopy) throws IOException {
        new Thread(new FutureTask<>(() -> {
                    while (true) {
                        try (Socket client = listener.accept()) {
                            client.setTcpNoDelay(true);
                            onCopy.accept(
                                    serve(new DataInputStream(client.getInputStream()), client.getOutputStream()));
                        }
                    }
                }))
                .start();
    }

    String urlOf(String database) {
        return "jdbc:redshift://127.0.0.1:%d/%s?sslmode=disable&preferQueryMode=simple"
                .formatted(listener.getLocalPort(), database);
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }

    private static String serve(DataInputStream in, OutputStream out) throws IOException {
        String startUp = readBody(in);
        send(out, 'R', SEND_PASSWORD_IN_CLEAR);
        String password = readMessage(in);
        send(out, 'R', LOGIN_ACCEPTED);
        send(out, 'S', "server_version\0" + "16.0\0");
        while (true) {
            send(out, 'Z', IDLE);
            String statement = readMessage(in);
            if (statement.startsWith("COPY")) {
                return startUp + password + statement;
            }
            send(out, 'C', "SET\0");
        }
    }

    private static String readMessage(DataInputStream in) throws IOException {
        in.skipNBytes(1);
        return readBody(in);
    }

    private static String readBody(DataInputStream in) throws IOException {
        return new String(in.readNBytes(in.readInt() - Integer.BYTES), UTF_8);
    }

    private static void send(OutputStream out, char type, String body) throws IOException {
        int length = Integer.BYTES + body.length();
        out.write(ByteBuffer.allocate(1 + length)
                .put((byte) type)
                .putInt(length)
                .put(body.getBytes(UTF_8))
                .array());
    }
}
