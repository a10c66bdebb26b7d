package dev.millrace.wire.http;

import io.netty.handler.ssl.SslContext;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;

/** The settings, the handler and the memory budgets that all connections of one server share. */
record HttpServerState(
        HttpSettings settings,
        HttpHandler handler,
        Supplier<CompletionStage<SslContext>> tls,
        RequestMemory requestMemory,
        ReplyMemory replyMemory,
        HttpDate date,
        Set<ReplyStream> openStreams) {}
