package dev.millrace.firehose.destinations.splunk;

import dev.millrace.firehose.model.Credential;

/** The members that only a Splunk destination has. */
public record SplunkSettings(
        String hecEndpoint, String hecEndpointType, Credential hecToken, int hecAcknowledgmentTimeoutInSeconds) {}
