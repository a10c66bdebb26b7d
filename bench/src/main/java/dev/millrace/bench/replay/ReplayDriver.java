package dev.millrace.bench.replay;

import dev.millrace.bench.endpoint.Endpoint;
import dev.millrace.bench.load.BenchFailure;
import dev.millrace.bench.load.Client;
import dev.millrace.bench.load.Encoding;
import dev.millrace.bench.load.Put;
import dev.millrace.bench.load.Workload;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.timeout.ReadTimeoutHandler;
import io.netty.util.ResourceLeakDetector;
import java.sql.Connection;
import java.util.List;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLException;

/** Sends prepared requests and scans the replies, as cheaply as it can: the server may share its processors. */
public final class ReplayDriver implements Client {
    private static final int SILENCE_SECONDS = 60;
    // Few reads for a large reply, yet each still in the processor's cache when it is scanned.
    private static final int LARGEST_READ_BYTES = 256 << 10;

    private final Workload workload;
    private final Requests requests;
    private final Bootstrap bootstrap;
    private final EventLoopGroup loops;

    public ReplayDriver(Endpoint endpoint, Workload workload, List<Put> puts) {
        ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.DISABLED);
        this.workload = workload;
        this.requests = new Requests(endpoint, workload, puts);
        this.bootstrap = new Bootstrap()
                .channel(NioSocketChannel.class)
                .remoteAddress(endpoint.uri().getHost(), endpoint.port())
                .option(
                        ChannelOption.RECVBUF_ALLOCATOR,
                        new AdaptiveRecvByteBufAllocator(1024, 8192, LARGEST_READ_BYTES).maxMessagesPerRead(16))
                .handler(pipeline(endpoint, workload.encoding()));
        int threads = Math.min(workload.connections(), Runtime.getRuntime().availableProcessors() / 2);
        this.loops = new MultiThreadIoEventLoopGroup(Math.max(1, threads), NioIoHandler.newFactory());
    }

    @Override
    public Connection connect() {
        return newConnection();
    }

    ReplayConnection newConnection() {
        return new ReplayConnection(bootstrap, loops.next(), workload, requests);
    }

    /** Subscribes at the tip, on a connection of its own. */
    void subscribe(String consumerArn, String shardId, EventReader reader) {
        bootstrap.clone(loops.next()).connect().addListener((ChannelFuture connecting) -> {
            if (connecting.isSuccess()) {
                connecting.channel().pipeline().replace(Exchange.class, null, reader);
                requests.subscribe(consumerArn, shardId).sendOn(connecting.channel());
            } else {
                reader.fail(new BenchFailure("cannot connect", connecting.cause()));
            }
        });
    }

    @Override
    public void close() {
        loops.shutdownGracefully(0, 5, TimeUnit.SECONDS).syncUninterruptibly();
    }

    private static ChannelInitializer<Channel> pipeline(Endpoint endpoint, Encoding encoding) {
        SslContext tls = endpoint.isSecure() ? tls(endpoint) : null;
        return new ChannelInitializer<>() {
            @Override
            protected void initChannel(Channel channel) {
                if (tls != null) {
                    channel.pipeline()
                            .addLast(tls.newHandler(
                                    channel.alloc(), endpoint.uri().getHost(), endpoint.port()));
                }
                channel.pipeline()
                        .addLast(new ReadTimeoutHandler(SILENCE_SECONDS), Exchange.decoder(), new Exchange(encoding));
            }
        };
    }

    private static SslContext tls(Endpoint endpoint) {
        try {
            return SslContextBuilder.forClient()
                    .trustManager(endpoint.trust())
                    .endpointIdentificationAlgorithm("HTTPS")
                    .build();
        } catch (SSLException e) {
            throw new BenchFailure("cannot set up TLS", e);
        }
    }
}
