package dev.millrace.server.logging;

import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.slf4j.LoggerFactory;

/**
 * Passes on the warnings of libraries that use {@code java.util.logging}, such as PostgreSQL's driver, so that they
 * follow the level and the format. Their parameters are left out, since one may be a URL with a password.
 */
public final class JulBridge extends Handler {
    /** The JDK calls this on the first use of its logging, if {@code java.util.logging.config.class} names the class. */
    public JulBridge() {
        Logger.getLogger("").addHandler(this);
    }

    @Override
    public void publish(LogRecord event) {
        if (event.getLevel().intValue() >= java.util.logging.Level.WARNING.intValue()) {
            LoggerFactory.getLogger(String.valueOf(event.getLoggerName())).warn("{}", event.getMessage());
        }
    }

    @Override
    public void flush() {}

    @Override
    public void close() {}
}
