package dev.millrace.acceptance.harness;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;

/** A TCP relay on loopback, in front of a server that a test wants to take away. */
public final class TcpProxy implements AutoCloseable {
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
    private final AtomicInteger held = new AtomicInteger();
    private final ServerSocket listener;
    private final int targetPort;
    private volatile Mode mode = Mode.OPEN;
    private volatile boolean relayed;

    public enum Mode {
        OPEN,
        /** Closes each connection at once. */
        CLOSED,
        /** Keeps each connection, and says nothing. */
        HANGING
    }

    public TcpProxy(int targetPort) throws IOException {
        this.targetPort = targetPort;
        listener = new ServerSocket(0, 100, InetAddress.getLoopbackAddress());
        untilClosed(() -> {
            while (true) {
                admit(listener.accept());
            }
        });
    }

    public int port() {
        return listener.getLocalPort();
    }

    /** Also ends the connections that there are. */
    public void set(Mode next) throws IOException {
        mode = next;
        held.set(0);
        for (Socket socket : List.copyOf(sockets)) {
            sockets.remove(socket);
            socket.close();
        }
    }

    public boolean holdsAny() {
        return held.get() > 0;
    }

    public boolean hasRelayedAny() {
        return relayed;
    }

    @Override
    public void close() throws IOException {
        listener.close();
        set(Mode.CLOSED);
        threads.shutdown();
    }

    private void admit(Socket client) throws IOException {
        sockets.add(client);
        switch (mode) {
            case CLOSED -> client.close();
            case HANGING -> held.incrementAndGet();
            case OPEN -> {
                Socket server = new Socket(InetAddress.getLoopbackAddress(), targetPort);
                relay(client, server);
                relay(server, client);
                relayed = true;
            }
        }
    }

    private void relay(Socket from, Socket to) {
        untilClosed(() -> {
            try (from;
                    to) {
                to.setTcpNoDelay(true);
                return from.getInputStream().transferTo(to.getOutputStream());
            }
        });
    }

    private void untilClosed(Callable<?> work) {
        threads.execute(new FutureTask<>(work));
    }
}
