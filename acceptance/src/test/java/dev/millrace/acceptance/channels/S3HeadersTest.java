package dev.millrace.acceptance.channels;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpServer;
import dev.millrace.acceptance.harness.ChannelRequest;
import dev.millrace.acceptance.harness.Lakehouse;
import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestChannel;
import dev.millrace.acceptance.harness.TestStream;
import dev.millrace.acceptance.harness.Users;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** No S3 service that runs here has KMS, storage classes or owners, so this one only notes what it is sent. */
class S3HeadersTest {
    private final List<Headers> puts = new CopyOnWriteArrayList<>();

    @Test
    void theStorageClassTheKeyAndTheOwnerReachTheService(@TempDir Path data) throws IOException {
        HttpServer s3 = startRecorder();
        try (Server server = Launch.on(data)
                .with("--s3-endpoint", "http://127.0.0.1:" + s3.getAddress().getPort())
                .start()) {
            TestStream stream = TestStream.createOnDemand(server.kinesis());
            ChannelRequest request = ChannelRequest.toObjects(stream);
            request.storage.storageClass("GLACIER_IR").expectedBucketOwner(Users.OTHER_ACCOUNT);
            request.channel.encryptionConfiguration(
                    key -> key.encryptionType("KMS").keyId("alias/mine"));
            TestChannel channel = request.create(Lakehouse.local(server));

            stream.put("1");
            channel.flush();
        } finally {
            s3.stop(0);
        }

        assertThat(puts)
                .singleElement()
                .extracting(
                        put -> put.getFirst("x-amz-storage-class"),
                        put -> put.getFirst("x-amz-server-side-encryption"),
                        put -> put.getFirst("x-amz-server-side-encryption-aws-kms-key-id"),
                        put -> put.getFirst("x-amz-expected-bucket-owner"))
                .containsExactly("GLACIER_IR", "aws:kms", "alias/mine", Users.OTHER_ACCOUNT);
    }

    private HttpServer startRecorder() throws IOException {
        HttpServer s3 = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        s3.createContext("/", exchange -> {
            try (exchange) {
                exchange.getRequestBody().readAllBytes();
                if (exchange.getRequestMethod().equals("PUT")) {
                    puts.add(exchange.getRequestHeaders());
                }
                exchange.sendResponseHeaders(200, -1);
            }
        });
        s3.start();
        return s3;
    }
}
