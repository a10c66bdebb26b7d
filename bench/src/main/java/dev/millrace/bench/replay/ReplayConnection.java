package dev.millrace.bench.replay;

import dev.millrace.bench.load.Batch;
import dev.millrace.bench.load.BenchFailure;
import dev.millrace.bench.load.Client;
import dev.millrace.bench.load.Outcome;
import dev.millrace.bench.load.Page;
import dev.millrace.bench.load.Workload;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.EventLoop;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One HTTP/1.1 connection, opened again if the server has closed it between two calls. */
final class ReplayConnection implements Client.Connection {
    private final Bootstrap bootstrap;
    private final EventLoop loop;
    private final Workload workload;
    private final Requests requests;
    // Only the event loop touches it.
    private @Nullable Channel channel;

    ReplayConnection(Bootstrap bootstrap, EventLoop loop, Workload workload, Requests requests) {
        this.bootstrap = bootstrap.clone(loop);
        this.loop = loop;
        this.workload = workload;
        this.requests = requests;
    }

    @Override
    public CompletableFuture<Outcome> put() {
        return call(requests.nextPut()).thenApply(reply -> reply.asPut(workload));
    }

    CompletableFuture<Outcome> put(String stream, Batch.Entry entry) {
        return call(requests.putRecord(stream, entry)).thenApply(reply -> reply.asPut(workload));
    }

    @Override
    public CompletableFuture<Page> getRecords(String iterator) {
        return call(requests.getRecords(iterator)).thenApply(reply -> reply.asPage(workload, iterator));
    }

    private CompletableFuture<Reply> call(SignedRequest request) {
        CompletableFuture<Reply> reply = new CompletableFuture<>();
        if (loop.inEventLoop()) {
            connectAndSend(request, reply);
        } else {
            loop.execute(() -> connectAndSend(request, reply));
        }
        return reply;
    }

    private void connectAndSend(SignedRequest request, CompletableFuture<Reply> reply) {
        if (channel != null && channel.isActive()) {
            send(channel, request, reply);
            return;
        }
        bootstrap.connect().addListener((ChannelFuture connecting) -> {
            if (connecting.isSuccess()) {
                channel = connecting.channel();
                send(channel, request, reply);
            } else {
                reply.completeExceptionally(new BenchFailure("cannot connect", connecting.cause()));
            }
        });
    }

    private static void send(Channel channel, SignedRequest request, CompletableFuture<Reply> reply) {
        channel.pipeline().get(Exchange.class).expect(reply);
        request.sendOn(channel);
    }
}
