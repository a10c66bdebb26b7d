package dev.millrace.api;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.List;

/**
 * Loads the server and its libraries from a directory of this jar, where the user's class loader does not look. They see only the JDK.
 *
 * <p>All servers of a JVM share the one loader, so only the first start pays for loading and compiling.
 */
final class Isolation {
    private static final String ROOT = "META-INF/millrace/";
    private static final Isolation SHARED = new Isolation();

    private final URL jar =
            Isolation.class.getProtectionDomain().getCodeSource().getLocation();
    private final ClassLoader loader = new URLClassLoader(
            "millrace",
            new URL[] {requireNonNull(Isolation.class.getResource("/" + ROOT), "The jar millrace-embedded is not whole")
            },
            ClassLoader.getPlatformClassLoader());

    // Guarded by this.
    private boolean initialized;
    private int open;

    private interface Reflection<T> {
        T run() throws ReflectiveOperationException, URISyntaxException;
    }

    static Isolation shared() {
        return SHARED;
    }

    /** Runs the class that the first argument names, in a process that the server has started to help it. */
    public static void main(String[] arguments) {
        SHARED.within(() -> SHARED.loader
                .loadClass(arguments[0])
                .getMethod("main", String[].class)
                .invoke(null, (Object) new String[0]));
    }

    Backend start(List<String> flags) {
        enter();
        try {
            Object server = within(() -> serverClass("InProcess")
                    .getConstructor(List.class, List.class)
                    .newInstance(flags, List.of("-cp", Path.of(jar.toURI()).toString(), Isolation.class.getName())));
            return (Backend) Proxy.newProxyInstance(
                    Backend.class.getClassLoader(),
                    new Class<?>[] {Backend.class},
                    (proxy, method, arguments) -> within(() -> server.getClass()
                            .getMethod(method.getName(), method.getParameterTypes())
                            .invoke(server, arguments)));
        } catch (RuntimeException | Error e) {
            exit();
            throw e;
        }
    }

    void stop(Backend backend) {
        // A test that has timed out is interrupted, and the server must still be waited for.
        boolean interrupted = Thread.interrupted();
        try {
            backend.close();
        } finally {
            exit();
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private synchronized void enter() {
        if (!initialized) {
            within(() -> serverClass("EmbeddedIsolation")
                    .getMethod("beforeFirstServer")
                    .invoke(null));
            initialized = true;
        }
        open++;
    }

    private synchronized void exit() {
        if (--open == 0) {
            within(() -> serverClass("EmbeddedIsolation")
                    .getMethod("afterLastServer")
                    .invoke(null));
        }
    }

    private Class<?> serverClass(String name) throws ClassNotFoundException {
        return loader.loadClass("dev.millrace.server.cli." + name);
    }

    /** Libraries find their services by the thread's class loader, and the server's threads inherit it. */
    private <T> T within(Reflection<T> work) {
        Thread thread = Thread.currentThread();
        ClassLoader users = thread.getContextClassLoader();
        thread.setContextClassLoader(loader);
        try {
            return work.run();
        } catch (InvocationTargetException e) {
            Throwable cause = requireNonNullElse(e.getCause(), e);
            throw new MillraceException(requireNonNullElse(cause.getMessage(), cause.toString()), cause);
        } catch (ReflectiveOperationException | URISyntaxException e) {
            throw new LinkageError("The jar millrace-embedded is not whole", e);
        } finally {
            thread.setContextClassLoader(users);
        }
    }
}
