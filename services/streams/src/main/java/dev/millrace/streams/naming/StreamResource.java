package dev.millrace.streams.naming;

import dev.millrace.base.Arn;
import dev.millrace.wire.Resource;

/** A stream, or something that belongs to one. */
public interface StreamResource extends Resource {
    StreamArn stream();

    @Override
    default Arn arn() {
        return stream().arn();
    }
}
