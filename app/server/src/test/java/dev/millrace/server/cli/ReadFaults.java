package dev.millrace.server.cli;

import dev.millrace.store.Logs;
import dev.millrace.store.Store;
import dev.millrace.store.StoreException;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** Makes every read of records fail while a file exists. The file's text says how: "storage", "defect" or "memory". */
final class ReadFaults {
    private ReadFaults() {}

    static Store on(Store store, Path file) {
        Logs logs = (Logs) Proxy.newProxyInstance(
                Logs.class.getClassLoader(), new Class<?>[] {Logs.class}, (proxy, method, arguments) -> {
                    if (method.getName().startsWith("read")) {
                        failIfAsked(file);
                    }
                    return invoke(method, store.logs(), arguments);
                });
        return (Store) Proxy.newProxyInstance(
                Store.class.getClassLoader(),
                new Class<?>[] {Store.class},
                (proxy, method, arguments) ->
                        method.getName().equals("logs") ? logs : invoke(method, store, arguments));
    }

    private static void failIfAsked(Path file) throws Throwable {
        String fault;
        try {
            fault = Files.readString(file);
        } catch (NoSuchFileException none) {
            return;
        }
        throw switch (fault) {
            case "defect" -> new IllegalStateException("An injected defect");
            case "memory" -> new OutOfMemoryError("An injected lack of memory");
            default -> new StoreException("Cannot open a segment", new IOException("An injected failure"));
        };
    }

    private static Object invoke(Method method, Object target, Object[] arguments) throws Throwable {
        try {
            return method.invoke(target, arguments);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }
}
