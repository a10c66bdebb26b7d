package dev.millrace.outbound.functions;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.outbound.auth.Signer;
import dev.millrace.outbound.endpoints.DefaultAccounts;
import dev.millrace.outbound.http.HttpCall;
import dev.millrace.outbound.http.HttpReply;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.URI;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Calls Lambda functions where the operator has said that they are. Any thread may use it. */
public final class Functions {
    /** The most that a synchronous call takes, each way. */
    public static final int MAX_PAYLOAD_BYTES = 6 << 20;

    private static final int LAMBDA_CONCURRENCY = 10;
    // Lambda ends a call itself after 900 s at most. The rest is for the function's start, and for the reply's way.
    private static final Duration LAMBDA_TIMEOUT = Duration.ofSeconds(930);
    private static final Duration FIREHOSE_TIMEOUT = Duration.ofMinutes(5);

    private final FunctionSettings settings;
    private final DefaultAccounts owners;
    private final Transport outbound;
    private final Signer signer;
    private final Executor threads;

    // By address, since several names may stand for one host.
    private final Map<URI, Semaphore> slots = new ConcurrentHashMap<>();

    /** Sends a call, and waits for its reply until the call's time-out. */
    public interface Transport {
        HttpReply send(HttpCall call) throws IOException;
    }

    /** {@code threads} must start one for each task. The functions' concurrency bounds them. */
    public Functions(
            FunctionSettings settings, DefaultAccounts owners, Transport outbound, Signer signer, Executor threads) {
        this.settings = settings;
        this.owners = owners;
        this.outbound = outbound;
        this.signer = signer;
        this.threads = threads;
    }

    /** Throws IllegalArgumentException, with a message for the user, if nobody has said where it is. */
    public Callee require(FunctionArn arn) {
        return find(arn).orElseThrow(() -> new IllegalArgumentException(howToConfigure(arn)));
    }

    public Optional<Callee> find(FunctionArn arn) {
        for (String alias : arn.aliases()) {
            FunctionSettings.Host host = settings.hosts().get(alias);
            if (host != null && (alias.equals(arn.text()) || owners.include(arn.account()))) {
                return Optional.of(new Callee(arn, host, false));
            }
        }
        return Optional.ofNullable(settings.lambdaEndpoint()).map(lambda -> {
            URI url = URI.create(lambda.toString().replaceFirst("/$", "") + "/2015-03-31/functions/"
                    + URLEncoder.encode(arn.text(), UTF_8) + "/invocations");
            return new Callee(arn, new FunctionSettings.Host(url, LAMBDA_CONCURRENCY, LAMBDA_TIMEOUT, null), true);
        });
    }

    public String howToConfigure(FunctionArn arn) {
        return "The function " + arn.name()
                + " is not configured. Give its address in the server's configuration file, as in functions: {"
                + (owners.include(arn.account()) ? arn.name() : "\"" + arn.text() + "\"")
                + ": {url: \"http://127.0.0.1:9001/2015-03-31/functions/function/invocations\"}},"
                + " or start the server with --lambda-endpoint to call Lambda itself";
    }

    /** One function. */
    public final class Callee {
        private final FunctionArn arn;
        private final FunctionSettings.Host host;
        private final boolean onLambda;
        private final Semaphore free;

        private Callee(FunctionArn arn, FunctionSettings.Host host, boolean onLambda) {
            this.arn = arn;
            this.host = host;
            this.onLambda = onLambda;
            this.free = slots.computeIfAbsent(host.url(), url -> new Semaphore(host.concurrency(), true));
        }

        public int concurrency() {
            return host.concurrency();
        }

        public @Nullable String role() {
            return host.role();
        }

        /** Starts a call of Firehose's once fewer than its concurrency are under way, or returns nothing after {@code patience}. */
        public Optional<CompletableFuture<Invocation>> tryInvoke(Supplier<byte[]> event, Duration patience)
                throws InterruptedIOException {
            if (!tryReserve(patience)) {
                return Optional.empty();
            }
            try {
                return Optional.of(CompletableFuture.supplyAsync(
                        () -> invoke(event, onLambda ? FIREHOSE_TIMEOUT : host.timeout()), threads));
            } catch (RuntimeException | Error e) {
                free.release();
                throw e;
            }
        }

        /** As {@link #tryInvoke}, for a trigger: on the calling thread, and for as long as the function may run. */
        public Optional<Invocation> tryInvokeAndWait(Supplier<byte[]> event, Duration patience)
                throws InterruptedIOException {
            return tryReserve(patience) ? Optional.of(invoke(event, host.timeout())) : Optional.empty();
        }

        private boolean tryReserve(Duration patience) throws InterruptedIOException {
            try {
                return free.tryAcquire(patience.toMillis(), TimeUnit.MILLISECONDS);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException();
            }
        }

        private Invocation invoke(Supplier<byte[]> event, Duration timeout) {
            try {
                HttpCall call = new HttpCall(
                        "POST",
                        host.url(),
                        Map.of("Content-Type", "application/json", "X-Amz-Invocation-Type", "RequestResponse"),
                        HttpCall.Body.of(event.get()),
                        timeout,
                        MAX_PAYLOAD_BYTES);
                return Invocation.of(
                        outbound.send(onLambda ? signer.sign(call, "lambda", arn.region()) : call), onLambda);
            } catch (IOException e) {
                return Invocation.of(e);
            } finally {
                free.release();
            }
        }
    }
}
