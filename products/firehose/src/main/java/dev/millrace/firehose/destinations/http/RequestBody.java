package dev.millrace.firehose.destinations.http;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.millrace.delivery.sinks.Request;
import dev.millrace.outbound.http.HttpCall;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.List;

/** The JSON body of a request. Its length is computed in advance, so it streams to the socket without a copy. */
record RequestBody(String requestId, long timestamp, List<Request.Item> items, boolean delimits)
        implements HttpCall.Body {
    private static final String OPEN = "{\"data\":\"";
    private static final String CLOSE = "\"}";
    private static final String END = "]}";
    private static final int BUFFER_BYTES = 256 << 10;

    @Override
    public long length() {
        long records = items.stream()
                .mapToLong(item -> OPEN.length()
                        + (item.record().data().remaining() + (delimits ? 1 : 0) + 2L) / 3 * 4
                        + CLOSE.length())
                .sum();
        return start().length + records + items.size() - 1 + END.length();
    }

    @Override
    public void writeTo(OutputStream target) throws IOException {
        OutputStream out = new BufferedOutputStream(target, BUFFER_BYTES);
        byte[] between = (CLOSE + "," + OPEN).getBytes(US_ASCII);
        // The encoder takes only whole arrays. They are reused, because allocating them costs as much as the encoding.
        byte[] plain = new byte[0];
        byte[] encoded = new byte[0];
        out.write(start());

        for (int index = 0; index < items.size(); index++) {
            ByteBuffer data = items.get(index).record().data();
            int length = data.remaining() + (delimits ? 1 : 0);
            plain = plain.length == length ? plain : new byte[length];
            encoded = encoded.length >= 2 * length + 4 ? encoded : new byte[2 * length + 4];
            data.get(data.position(), plain, 0, data.remaining());
            if (delimits) {
                plain[length - 1] = '\n';
            }

            out.write(index == 0 ? OPEN.getBytes(US_ASCII) : between);
            out.write(encoded, 0, Base64.getEncoder().encode(plain, encoded));
        }
        out.write((CLOSE + END).getBytes(US_ASCII));
        out.flush();
    }

    @Override
    public InputStream open() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        writeTo(bytes);
        return new ByteArrayInputStream(bytes.toByteArray());
    }

    private byte[] start() {
        return ("{\"requestId\":\"" + requestId + "\",\"timestamp\":" + timestamp + ",\"records\":[")
                .getBytes(US_ASCII);
    }
}
