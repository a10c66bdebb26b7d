package dev.millrace.wire.http;

import io.netty.handler.ssl.SslContext;
import java.util.Set;
import java.util.concurrent.CompletionStage;

/** What all the connections of one server share. */
record Site(
        HttpSettings settings,
        HttpHandler handler,
        CompletionStage<SslContext> tls,
        UploadMemory uploadMemory,
        ReplyMemory replyMemory,
        HttpDate date,
        Set<ReplyStream> openStreams) {}
