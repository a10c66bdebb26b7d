package dev.millrace.firehose.destinations.http;

import dev.millrace.firehose.model.Credential;
import software.amazon.awssdk.services.firehose.model.HttpEndpointRequestConfiguration;

/** The members that only an HTTP destination has. */
public record HttpSettings(Target endpointConfiguration, HttpEndpointRequestConfiguration requestConfiguration) {
    public record Target(String url, Credential accessKey) {}

    Credential accessKey() {
        return endpointConfiguration.accessKey();
    }
}
