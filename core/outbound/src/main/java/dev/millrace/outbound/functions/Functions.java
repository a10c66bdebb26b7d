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

/** Invokes Lambda functions at the addresses that the operator has configured. It is thread-safe. */
public final class Functions {
    /** The largest request, and the largest response, of a synchronous invocation. */
    public static final int MAX_PAYLOAD_BYTES = 6 << 20;

    private static final int LAMBDA_CONCURRENCY = 10;
    // Lambda ends an invocation after 900 s at most. The extra 30 s are for a cold start and the network.
    private static final Duration LAMBDA_TIMEOUT = Duration.ofSeconds(930);
    private static final Duration FIREHOSE_TIMEOUT = Duration.ofMinutes(5);

    private final FunctionSettings settings;
    private final DefaultAccounts defaultAccounts;
    private final Transport transport;
    private final Signer signer;
    private final Executor threads;

    // Concurrency is limited for each address, since several functions may share one.
    private final Map<URI, Semaphore> permitsByUrl = new ConcurrentHashMap<>();

    /** Sends a call, and waits for its reply until the call's time-out. */
    public interface Transport {
        HttpReply send(HttpCall call) throws IOException;
    }

    /** {@code threads} must start a thread for each task. The functions' concurrency limits bound their number. */
    public Functions(
            FunctionSettings settings,
            DefaultAccounts defaultAccounts,
            Transport transport,
            Signer signer,
            Executor threads) {
        this.settings = settings;
        this.defaultAccounts = defaultAccounts;
        this.transport = transport;
        this.signer = signer;
        this.threads = threads;
    }

    /** Throws IllegalArgumentException, with a message for the user, if the function has no address. */
    public Callee require(FunctionArn arn) {
        return find(arn).orElseThrow(() -> new IllegalArgumentException(howToConfigure(arn)));
    }

    public Optional<Callee> find(FunctionArn arn) {
        for (String alias : arn.aliases()) {
            FunctionSettings.Host host = settings.hosts().get(alias);
            if (host != null && (alias.equals(arn.text()) || defaultAccounts.include(arn.account()))) {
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
                + (defaultAccounts.include(arn.account()) ? arn.name() : "\"" + arn.text() + "\"")
                + ": {url: \"http://127.0.0.1:9001/2015-03-31/functions/function/invocations\"}},"
                + " or start the server with --lambda-endpoint to call Lambda itself";
    }

    /** A function together with its address. */
    public final class Callee {
        private final FunctionArn arn;
        private final FunctionSettings.Host host;
        private final boolean onLambda;
        private final Semaphore permits;

        private Callee(FunctionArn arn, FunctionSettings.Host host, boolean onLambda) {
            this.arn = arn;
            this.host = host;
            this.onLambda = onLambda;
            this.permits = permitsByUrl.computeIfAbsent(host.url(), url -> new Semaphore(host.concurrency(), true));
        }

        public int concurrency() {
            return host.concurrency();
        }

        public @Nullable String role() {
            return host.role();
        }

        /**
         * Starts an invocation for Firehose. Returns empty if the function stays at its concurrency limit for {@code
         * maxWait}.
         */
        public Optional<CompletableFuture<Invocation>> tryInvoke(Supplier<byte[]> event, Duration maxWait)
                throws InterruptedIOException {
            if (!tryReserve(maxWait)) {
                return Optional.empty();
            }
            try {
                return Optional.of(CompletableFuture.supplyAsync(
                        () -> invoke(event, onLambda ? FIREHOSE_TIMEOUT : host.timeout()), threads));
            } catch (RuntimeException | Error e) {
                permits.release();
                throw e;
            }
        }

        /** As {@link #tryInvoke}, for a trigger. It runs on the calling thread, with the function's full timeout. */
        public Optional<Invocation> tryInvokeAndWait(Supplier<byte[]> event, Duration maxWait)
                throws InterruptedIOException {
            return tryReserve(maxWait) ? Optional.of(invoke(event, host.timeout())) : Optional.empty();
        }

        private boolean tryReserve(Duration maxWait) throws InterruptedIOException {
            try {
                return permits.tryAcquire(maxWait.toMillis(), TimeUnit.MILLISECONDS);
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
                        transport.send(onLambda ? signer.sign(call, "lambda", arn.region()) : call), onLambda);
            } catch (IOException e) {
                return Invocation.of(e);
            } finally {
                permits.release();
            }
        }
    }
}
