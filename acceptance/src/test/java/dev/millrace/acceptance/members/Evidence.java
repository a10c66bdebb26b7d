package dev.millrace.acceptance.members;

import dev.millrace.acceptance.harness.Json;

/** What shows that a member of a destination's configuration is not ignored. Members are given as {@link Json}. */
sealed interface Evidence {
    String base();

    String change();

    /** A stream with {@code change} merged into {@code base} does something else than one without. */
    record Applied(String base, String change, RequestRecorder.Load load) implements Evidence {}

    /** A stream cannot be created with it. */
    record Refused(String base, String change) implements Evidence {}
}
