package dev.millrace.acceptance.members;

import dev.millrace.acceptance.harness.Json;

/** What shows that a member of a destination's configuration is not ignored. Members are given as {@link Json}. */
sealed interface Evidence {
    /** A stream with {@code change} merged into {@code base} does something else than one without. */
    record Applied(String base, String change, Observer.Load load) implements Evidence {}

    /** A stream cannot be created with it. */
    record Refused(String base, String change) implements Evidence {}

    /** It takes a real server to see, so a test of that destination sets it and checks the effect. */
    record Tested(String test) implements Evidence {}
}
