package dev.millrace.server.declared;

import dev.millrace.streams.KinesisService;
import dev.millrace.wire.rpc.Service;

/** The services in which things can be declared. */
public record Apis(KinesisService kinesis, Service glue, Service firehose, Service lambda) {}
