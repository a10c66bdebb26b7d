package dev.millrace.delivery.firehose.destination;

import dev.millrace.base.outbound.HttpCall;
import dev.millrace.delivery.firehose.output.Bucket;
import dev.millrace.lake.ScratchFile;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/** The body of a request, in a scratch file, so that a destination that hangs does not pin it in the heap. */
public record SpooledBody(ScratchFile file) implements HttpCall.Body, Closeable {
    public static SpooledBody of(Shipment shipment, Bucket.Content content) throws IOException {
        ScratchFile file = shipment.newScratchFile();
        try {
            content.writeTo(file.out());
            return new SpooledBody(file);
        } catch (IOException | RuntimeException e) {
            file.close();
            throw e;
        }
    }

    @Override
    public long length() throws IOException {
        return file.size();
    }

    @Override
    public InputStream open() throws IOException {
        return file.in();
    }

    @Override
    public void writeTo(OutputStream out) throws IOException {
        file.copyTo(out);
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
