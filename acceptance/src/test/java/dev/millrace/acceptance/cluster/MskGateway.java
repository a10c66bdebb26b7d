package dev.millrace.acceptance.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.acceptance.harness.Encoding;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URLEncoder;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.apache.kafka.common.message.SaslAuthenticateResponseData;
import org.apache.kafka.common.message.SaslHandshakeResponseData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.requests.RequestUtils;
import org.apache.kafka.common.requests.ResponseHeader;
import org.apache.kafka.common.requests.SaslAuthenticateRequest;
import org.apache.kafka.common.utils.Utils;

/**
 * Stands before a real broker, and plays MSK's side of the mechanism AWS_MSK_IAM. It relays a connection only after a
 * correct signature. Each key's secret is the key itself.
 */
final class MskGateway implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 100, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final Set<String> admitted = ConcurrentHashMap.newKeySet();

    MskGateway(int brokerPort) throws IOException {
        threads.execute(new FutureTask<Void>(() -> {
            while (true) {
                Socket client = listener.accept();
                threads.execute(new FutureTask<>(() -> serve(client, brokerPort)));
            }
        }));
    }

    String address() {
        return "127.0.0.1:" + listener.getLocalPort();
    }

    /** Returns the keys that have signed in. */
    Set<String> admitted() {
        return admitted;
    }

    @Override
    public void close() throws IOException {
        listener.close();
        threads.shutdown();
    }

    private long serve(Socket client, int brokerPort) throws IOException, GeneralSecurityException {
        try (client;
                Socket broker = new Socket(InetAddress.getLoopbackAddress(), brokerPort)) {
            client.setTcpNoDelay(true);
            broker.setTcpNoDelay(true);
            if (!authenticate(client, broker)) {
                return 0;
            }
            threads.execute(new FutureTask<>(() -> broker.getInputStream().transferTo(client.getOutputStream())));
            return client.getInputStream().transferTo(broker.getOutputStream());
        }
    }

    private boolean authenticate(Socket client, Socket broker) throws IOException, GeneralSecurityException {
        while (true) {
            byte[] frame = read(client);
            ByteBuffer request = ByteBuffer.wrap(frame);
            RequestHeader header = RequestHeader.parse(request);
            switch (header.apiKey()) {
                case API_VERSIONS -> {
                    write(broker, frame);
                    write(client, read(broker));
                }
                case SASL_HANDSHAKE ->
                    reply(client, header, new SaslHandshakeResponseData().setMechanisms(List.of("AWS_MSK_IAM")));
                case SASL_AUTHENTICATE -> {
                    boolean correct = admits(Encoding.JSON.read(
                            SaslAuthenticateRequest.parse(new ByteBufferAccessor(request), header.apiVersion())
                                    .data()
                                    .authBytes()));
                    reply(
                            client,
                            header,
                            new SaslAuthenticateResponseData()
                                    .setErrorCode((correct ? Errors.NONE : Errors.SASL_AUTHENTICATION_FAILED).code())
                                    .setErrorMessage(correct ? null : "Access denied")
                                    .setAuthBytes(
                                            "{\"version\": \"2020_10_22\", \"request-id\": \"1\"}".getBytes(UTF_8)));
                    return correct;
                }
                default -> {
                    return false;
                }
            }
        }
    }

    /** The payload holds the parameters of a presigned GET for the action kafka-cluster:Connect. */
    private boolean admits(JsonNode payload) throws GeneralSecurityException {
        String[] credential = payload.get("x-amz-credential").asText().split("/", 2);
        String query = Stream.of(
                        "Action",
                        "X-Amz-Algorithm",
                        "X-Amz-Credential",
                        "X-Amz-Date",
                        "X-Amz-Expires",
                        "X-Amz-SignedHeaders")
                .map(name -> name + "="
                        + URLEncoder.encode(
                                payload.get(name.toLowerCase(Locale.ROOT)).asText(), UTF_8))
                .collect(joining("&"));
        String request = String.join(
                "\n", "GET", "/", query, "host:" + payload.get("host").asText(), "", "host", sha256(""));
        String toSign = String.join(
                "\n", "AWS4-HMAC-SHA256", payload.get("x-amz-date").asText(), credential[1], sha256(request));
        byte[] key = ("AWS4" + credential[0]).getBytes(UTF_8);
        for (String part : credential[1].split("/", -1)) {
            key = hmac(key, part);
        }
        boolean correct = credential[1].endsWith("/us-east-1/kafka-cluster/aws4_request")
                && HexFormat.of()
                        .formatHex(hmac(key, toSign))
                        .equals(payload.get("x-amz-signature").asText());
        if (correct) {
            admitted.add(credential[0]);
        }
        return correct;
    }

    private static String sha256(String text) throws GeneralSecurityException {
        return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8)));
    }

    private static byte[] hmac(byte[] key, String text) throws GeneralSecurityException {
        Mac mac = Mac.getInstance("HmacSHA256");
        mac.init(new SecretKeySpec(key, "HmacSHA256"));
        return mac.doFinal(text.getBytes(UTF_8));
    }

    private static void reply(Socket client, RequestHeader request, ApiMessage body) throws IOException {
        ResponseHeader header = request.toResponseHeader();
        write(
                client,
                Utils.toArray(
                        RequestUtils.serialize(header.data(), header.headerVersion(), body, request.apiVersion())));
    }

    private static byte[] read(Socket from) throws IOException {
        DataInputStream in = new DataInputStream(from.getInputStream());
        return in.readNBytes(in.readInt());
    }

    private static void write(Socket to, byte[] frame) throws IOException {
        DataOutputStream out = new DataOutputStream(to.getOutputStream());
        out.writeInt(frame.length);
        out.write(frame);
    }
}
