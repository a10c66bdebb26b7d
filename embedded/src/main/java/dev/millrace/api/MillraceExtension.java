package dev.millrace.api;

import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/**
 * Gives JUnit tests a {@link Millrace}, as a parameter or by {@link #server()}. Its faults end after each test.
 *
 * <p>On a class or in a static field, it starts a new server for each class. In an instance's field, it starts one for each test, unless the class has a single instance.
 *
 * <pre>
 * &#64;RegisterExtension
 * static MillraceExtension millrace = new MillraceExtension("--config", "millrace.yaml");
 * </pre>
 */
public final class MillraceExtension
        implements BeforeAllCallback, AfterAllCallback, BeforeEachCallback, AfterEachCallback, ParameterResolver {
    private final String[] flags;

    // Guarded by this. The server runs as long as any class or test that has this extension is running.
    private final Set<String> users = new HashSet<>();
    private @Nullable Millrace server;

    /** Makes one whose server has no flags, as {@code @ExtendWith} does. */
    public MillraceExtension() {
        this(new String[0]);
    }

    /** Takes the flags of {@link Millrace#start}. */
    public MillraceExtension(String... flags) {
        this.flags = flags.clone();
    }

    /** Returns the server, which runs from before the first {@code @BeforeAll} or {@code @BeforeEach} method. */
    public synchronized Millrace server() {
        if (server == null) {
            throw new IllegalStateException(
                    "The server is not running. Mark the extension's field with @RegisterExtension, and ask for the server in a test or a method that runs before it");
        }
        return server;
    }

    @Override
    public void beforeAll(ExtensionContext context) {
        join(context);
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        join(context);
    }

    @Override
    public synchronized void afterEach(ExtensionContext context) {
        try {
            if (server != null && !server.isClosed()) {
                server.setFaults();
            }
        } finally {
            leave(context);
        }
    }

    @Override
    public void afterAll(ExtensionContext context) {
        leave(context);
    }

    @Override
    public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
        return parameter.getParameter().getType() == Millrace.class;
    }

    /** A constructor may be called before any of the callbacks. */
    @Override
    public synchronized Millrace resolveParameter(ParameterContext parameter, ExtensionContext context) {
        if (server == null) {
            join(context);
        }
        return server();
    }

    private synchronized void join(ExtensionContext context) {
        if (server == null || server.isClosed()) {
            server = Millrace.start(flags);
        }
        users.add(context.getUniqueId());
    }

    private synchronized void leave(ExtensionContext context) {
        users.remove(context.getUniqueId());
        Millrace last = server;
        if (users.isEmpty() && last != null) {
            server = null;
            last.close();
        }
    }
}
