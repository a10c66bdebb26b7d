package dev.millrace.access;

import dev.millrace.wire.Permission;
import java.util.List;
import java.util.Map;

/** On whose behalf some work is done: a caller's, or that of a delivery's role. Any thread may use it. */
public interface Authority {
    /** The server's own, for work that a permission already covers. */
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

    /** Throws a {@link Refusal} unless it has the permission. It does not block. */
    void require(Permission permission);

    /** As {@link #require}, for a resource whose owner has agreed in another way, or is not known here. */
    void requireOfIdentity(String action, String resource, Map<String, List<String>> conditionKeys);
}
