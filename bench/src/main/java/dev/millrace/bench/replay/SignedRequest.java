package dev.millrace.bench.replay;

import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import java.nio.ByteBuffer;

/** An HTTP request as it goes on the wire: the head with the body's opening, and then the body's remainder. */
record SignedRequest(ByteBuffer front, ByteBuffer remainder) {
    /** Copies bytes to memory that a socket can send from. The garbage collector frees it. */
    static ByteBuffer direct(byte[] bytes) {
        return ByteBuffer.allocateDirect(bytes.length).put(bytes).flip();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A void promise reports failure to the pipeline.
    void sendOn(Channel channel) {
        channel.write(Unpooled.wrappedBuffer(front), channel.voidPromise());
        channel.writeAndFlush(Unpooled.wrappedBuffer(remainder), channel.voidPromise());
    }
}
