package dev.millrace.glue.registry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.zip.DeflaterOutputStream;
import org.junit.jupiter.api.Test;

class FramedRecordTest {
    @Test
    void aPayloadMayInflateToTenMebibytesAndNoFurther() throws IOException {
        assertThat(zeros(10 << 20).payload().remaining()).isEqualTo(10 << 20);
        assertThatThrownBy(zeros((10 << 20) + 1)::payload).hasMessage("The record inflates to more than 10 MiB");
    }

    private static FramedRecord zeros(int count) throws IOException {
        ByteArrayOutputStream record = new ByteArrayOutputStream();
        record.write(Arrays.copyOf(new byte[] {3, 5}, 18));
        try (OutputStream zlib = new DeflaterOutputStream(record)) {
            zlib.write(new byte[count]);
        }
        return FramedRecord.parse(ByteBuffer.wrap(record.toByteArray()));
    }
}
