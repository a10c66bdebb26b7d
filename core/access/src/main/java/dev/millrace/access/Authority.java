package dev.millrace.access;

import dev.millrace.wire.Permission;
import java.util.List;
import java.util.Map;

/** The identity whose permissions apply to some work: a caller, or a delivery's role. Thread-safe. */
public interface Authority {
    /** The server's own authority, which allows everything. Use it for work whose permission was already checked. */
    Authority SERVER = new Authority() {
        @Override
        public boolean isOf(String account) {
            return true;
        }

        @Override
        public void require(Permission permission) {}

        @Override
        public void requireOfIdentity(String action, String resource, Map<String, List<String>> conditionKeys) {}
    };

    boolean isOf(String account);

    /** Throws a {@link Refusal} unless it has the permission. Does not block. */
    void require(Permission permission);

    /**
     * As {@link #require}, but consults only the identity's policies. Use it for a resource whose owner has granted
     * access in another way, or is not known to this server.
     */
    void requireOfIdentity(String action, String resource, Map<String, List<String>> conditionKeys);
}
