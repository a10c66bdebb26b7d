package dev.millrace.access;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.wire.Caller;
import dev.millrace.wire.Permission;
import dev.millrace.wire.codec.Encoding;
import dev.millrace.wire.codec.Members;
import dev.millrace.wire.codec.Output;
import dev.millrace.wire.http.Request;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.netty.util.NetUtil;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.time.InstantSource;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The audit log: a line of JSON for each refusal, and for each change on the control plane. Its methods do not block. */
public final class Audit {
    private static final Pattern READ = Pattern.compile(".*:(Describe|Get|List|Query|Scan|Subscribe).*");
    private static final Pattern DATA = Pattern.compile(
            ".*:(PutRecord.*|.*Items?|PutMetricData|.*Object|AbortMultipartUpload|UpdateTableMetadataLocation|Flush)");

    // Unauthenticated clients can cause refusals, so their entries are rate-limited to protect the disk.
    private static final int REFUSALS_AT_ONCE = 2000;
    private static final long MILLIS_PER_REFUSAL = 100;
    private static final int MAX_TEXT_CHARS = 2048;

    private final Consumer<byte[]> lines;
    private final InstantSource realClock;

    // Guarded by this.
    private long allowanceUsedUntil = Long.MIN_VALUE;
    private long omitted;

    /** {@code lines} must not block. */
    public Audit(Consumer<byte[]> lines, InstantSource realClock) {
        this.lines = lines;
        this.realClock = realClock;
    }

    static boolean isChange(String action) {
        return !READ.matcher(action).matches() && !DATA.matcher(action).matches();
    }

    public void refusedConnection(InetAddress source, String reason) {
        refusal("refused-connection", out -> {
            text(out, "source", NetUtil.toAddressString(source));
            text(out, "reason", reason);
        });
    }

    /** Logs a refused request whose sender is unknown. The query is left out, because it may hold a signature. */
    public void refusedRequest(Request request, String reason) {
        refusal("refused-request", out -> {
            text(out, "source", NetUtil.toAddressString(request.source()));
            text(out, "request", request.method() + " " + new QueryStringDecoder(request.uri()).rawPath());
            text(out, "target", request.header("x-amz-target"));
            text(out, "reason", reason);
        });
    }

    /** Logs that the server has reloaded a file that the operator changed. */
    public void reload(String what) {
        write("reload", out -> text(out, "resource", what));
    }

    void denial(Caller caller, Permission permission, String reason) {
        refusal("denial", out -> {
            describe(out, caller, permission);
            text(out, "reason", reason);
        });
    }

    void change(Caller caller, Permission permission, @Nullable String error) {
        write("change", out -> {
            describe(out, caller, permission);
            text(out, "outcome", requireNonNullElse(error, "ok"));
        });
    }

    private void refusal(String event, Members details) {
        long omittedBefore;
        synchronized (this) {
            long now = realClock.millis();
            long next = Math.max(Math.min(allowanceUsedUntil, now), now - REFUSALS_AT_ONCE * MILLIS_PER_REFUSAL)
                    + MILLIS_PER_REFUSAL;
            if (next > now) {
                omitted++;
                return;
            }
            allowanceUsedUntil = next;
            omittedBefore = omitted;
            omitted = 0;
        }
        write(event, out -> {
            details.writeTo(out);
            if (omittedBefore > 0) {
                out.name("omittedBefore").writeLong(omittedBefore);
            }
        });
    }

    private void write(String event, Members details) {
        ByteArrayOutputStream line = new ByteArrayOutputStream(512);
        Encoding.JSON.encode(line, out -> {
            text(out, "time", realClock.instant().toString());
            text(out, "event", event);
            details.writeTo(out);
        });
        line.write('\n');
        lines.accept(line.toByteArray());
    }

    private static void describe(Output out, Caller caller, Permission permission) throws IOException {
        text(out, "principal", caller.arn());
        text(out, "accessKeyId", caller.accessKeyId());
        text(out, "source", caller.source() == null ? null : NetUtil.toAddressString(caller.source()));
        text(out, "action", permission.action());
        text(out, "resource", permission.loggedResource());
    }

    private static void text(Output out, String name, @Nullable String value) throws IOException {
        if (value != null) {
            out.name(name).writeUtf8(UTF_8.encode(value.substring(0, Math.min(value.length(), MAX_TEXT_CHARS))));
        }
    }
}
