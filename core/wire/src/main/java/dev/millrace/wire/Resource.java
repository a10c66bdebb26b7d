package dev.millrace.wire;

import dev.millrace.base.Arn;

/** What a call acts on, as a policy would name it. */
public interface Resource {
    Arn arn();
}
