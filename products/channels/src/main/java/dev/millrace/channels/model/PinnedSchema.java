package dev.millrace.channels.model;

import java.util.UUID;

/** A table channel's copy of its schema, which later changes in the registry do not touch. This is a stored format. */
public record PinnedSchema(UUID version, String definition) {}
