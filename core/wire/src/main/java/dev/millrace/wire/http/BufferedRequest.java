package dev.millrace.wire.http;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpUtil;

/** A request whose body is being gathered into one pooled array. Owned by its connection's event loop. */
final class BufferedRequest {
    /** A 10 MiB record grows to 13.4 MiB in base64. */
    static final int MAX_BODY_BYTES = 16 << 20;

    // Bodies up to this size are not charged, so small calls never wait behind large ones. The number of connections
    // bounds their memory.
    private static final int FREE_BYTES = 64 << 10;

    private final HttpRequest head;
    private final RequestMemory memory;
    private final long announcedBytes;

    private ByteBuf body = Unpooled.EMPTY_BUFFER;
    private int chargedBytes;
    private boolean counted;

    BufferedRequest(HttpRequest head, RequestMemory memory) {
        this.head = head;
        this.memory = memory;
        this.announcedBytes = HttpUtil.getContentLength(head, (long) MAX_BODY_BYTES);
    }

    HttpRequest head() {
        return head;
    }

    ByteBuf body() {
        return body;
    }

    boolean wouldBeTooLargeWith(int moreBytes) {
        return Math.max(announcedBytes, (long) body.writerIndex() + moreBytes) > MAX_BODY_BYTES;
    }

    boolean holdsScarceMemory() {
        return chargedBytes > 0 && memory.isShort();
    }

    /** Copies in the content, or returns false and calls {@code retry} when there may be memory for it. */
    boolean add(ByteBuf content, ByteBufAllocator allocator, Runnable retry) {
        int needed = body.writerIndex() + content.readableBytes();
        if (needed > body.capacity()) {
            int capacity = (int) Math.max(needed, Math.min(announcedBytes, Math.max(FREE_BYTES, 4L * needed)));
            if (capacity > FREE_BYTES) {
                if (!memory.tryTake(this, capacity - chargedBytes, retry)) {
                    return false;
                }
                chargedBytes = capacity;
            }
            ByteBuf larger = allocator.heapBuffer(capacity, capacity).writeBytes(body);
            body.release();
            body = larger;
        }
        body.writeBytes(content);
        return true;
    }

    /** Counts this request among the partly read bodies, or returns false if there are too many. */
    boolean tryKeepUnfinished() {
        counted = counted || memory.unfinished().tryAcquire();
        return counted;
    }

    /** Frees the body. The charge stays until {@link #close}, because what was decoded from it is as large. */
    void releaseBody() {
        body.release();
        body = Unpooled.EMPTY_BUFFER;
        if (counted) {
            counted = false;
            memory.unfinished().release();
        }
    }

    void close() {
        releaseBody();
        if (chargedBytes > 0) {
            memory.giveBack(this, chargedBytes);
            chargedBytes = 0;
        }
    }
}
