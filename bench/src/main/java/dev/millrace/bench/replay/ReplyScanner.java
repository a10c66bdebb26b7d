package dev.millrace.bench.replay;

import dev.millrace.bench.load.Encoding;
import io.netty.buffer.ByteBuf;

/** Reads the replies of one connection, one after another, in whatever pieces they arrive. */
interface ReplyScanner {
    static ReplyScanner of(Encoding encoding) {
        return switch (encoding) {
            case JSON -> new JsonScanner();
            case CBOR -> new CborScanner();
        };
    }

    void begin(int status);

    /** Keeps no reference to the piece. */
    void scan(ByteBuf piece);

    Reply finish();
}
