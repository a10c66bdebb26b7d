package dev.millrace.bench.replay;

import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/**
 * Follows the nesting of a JSON reply and picks out what {@link Reply} counts. A parser would look at every byte of
 * base64 in turn, which costs more than a fast server spends to send it.
 */
final class JsonScanner implements ReplyScanner {
    private static final int TOP_LEVEL = 1;
    private static final int ENTRY_LEVEL = 3;

    private final Window window = new Window();
    private final JsonString string = new JsonString();
    private final StringBuilder number = new StringBuilder();
    private Reply reply = new Reply(0);
    private int depth;
    private boolean sawObject;
    private boolean inRecords;
    // The member whose value comes next, or null where a name may.
    private @Nullable Member member;

    @Override
    public void begin(int status) {
        reply = new Reply(status);
        depth = 0;
        sawObject = false;
        inRecords = false;
        member = null;
        number.setLength(0);
        string.abandon();
    }

    @Override
    public void scan(ByteBuf piece) {
        while (piece.isReadable()) {
            window.fillFrom(piece);
            scanWindow();
        }
    }

    @Override
    public Reply finish() {
        if (sawObject && depth == 0 && !string.isOpen()) {
            reply.markWellFormed();
        }
        return reply;
    }

    private void scanWindow() {
        int at = string.scan(window, 0);
        if (at > 0 && !string.isOpen()) {
            endString();
        }
        while (at < window.length()) {
            byte next = window.bytes()[at++];
            if (next != '"') {
                scanOutsideString(next);
                continue;
            }
            beginString();
            at = string.scan(window, at);
            if (!string.isOpen()) {
                endString();
            }
        }
    }

    private void scanOutsideString(byte next) {
        switch (next) {
            case ':' -> member = string.asMember();
            case ',' -> endValue();
            case '{', '[' -> descend(next);
            case '}', ']' -> {
                endValue();
                depth--;
            }
            default -> {
                if (depth == TOP_LEVEL && next > ' ') {
                    number.append((char) next);
                }
            }
        }
    }

    private void descend(byte bracket) {
        if (depth == 0) {
            sawObject = bracket == '{';
        } else if (depth == TOP_LEVEL) {
            inRecords = member == Member.RECORDS;
        }
        depth++;
        if (inEntry()) {
            reply.addEntry();
        }
        member = null;
    }

    private void beginString() {
        if (member == null || member == Member.ERROR_CODE || depth == TOP_LEVEL) {
            string.openToKeep();
        } else {
            string.openToMeasure();
        }
    }

    private void endString() {
        if (member != null && depth == TOP_LEVEL) {
            reply.addMember(member, string.toString());
        } else if (member == Member.DATA && inEntry()) {
            reply.addEntryData(string.base64Bytes());
        } else if (member == Member.ERROR_CODE && inEntry()) {
            reply.addEntryError(string.toString());
        }
    }

    private void endValue() {
        if (member != null && !number.isEmpty() && Character.isDigit(number.charAt(0))) {
            reply.addMember(member, number.toString());
        }
        number.setLength(0);
        member = null;
    }

    private boolean inEntry() {
        return inRecords && depth == ENTRY_LEVEL;
    }
}
