package dev.millrace.firehose.destinations;

import dev.millrace.base.DestinationException;
import dev.millrace.firehose.model.Configuration;
import dev.millrace.firehose.model.Credential;
import dev.millrace.firehose.model.DestinationSettings;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.outbound.endpoints.Secrets;
import dev.millrace.outbound.http.HttpCall;
import java.io.IOException;

/** A destination's passwords and keys. They come from Secrets Manager if that is enabled, or else from its settings. */
public final class Credentials {
    private final DestinationSettings.SecretsManager secret;
    private final Secrets secrets;

    /** Throws AWS's error if a secret is enabled and not named. */
    public Credentials(Configuration destination, Secrets secrets) {
        this.secret = destination.common().secretsManagerConfiguration();
        this.secrets = secrets;
        FirehoseErrors.require(
                !secret.enabled() || !secret.secretArn().isEmpty(),
                "SecretARN is required when SecretsManagerConfiguration is enabled.");
    }

    public boolean areSecret() {
        return secret.enabled();
    }

    /** Throws AWS's error if a secret is enabled and the server has no place to look for it. */
    public void verify() {
        if (areSecret()) {
            secrets.validate(secret.secretArn()).ifPresent(problem -> {
                throw FirehoseErrors.invalid(problem + ".");
            });
        }
    }

    /** As {@link #verify()}. Without a secret, the settings must have the named member. */
    public void verify(String member, Credential inline) {
        verify();
        FirehoseErrors.require(
                areSecret() || inline.given(), member + " is required unless SecretsManagerConfiguration is enabled.");
    }

    /** Throws AWS's error if the named member cannot go into a header. */
    public static void requireFitForHeader(String member, Credential inline) {
        FirehoseErrors.require(HttpCall.isHeaderValue(inline.text()), member + " must have no control characters.");
    }

    /** Returns a key of the secret, which must have it. Without a secret, returns the text of {@code inline}. It may block. */
    public String get(String key, Credential inline) throws IOException {
        String value = optional(key, inline);
        if (areSecret() && value.isEmpty()) {
            throw new DestinationException("The secret " + secret.secretArn() + " has no " + key);
        }
        return value;
    }

    public String optional(String key, Credential inline) throws IOException {
        return areSecret() ? secrets.get(secret.secretArn()).getOrDefault(key, "") : inline.text();
    }

    /** As {@link #get}, for a value that goes into a header. */
    public String forHeader(String key, Credential inline) throws IOException {
        String value = get(key, inline);
        if (!HttpCall.isHeaderValue(value)) {
            throw new DestinationException("The " + key + " has a control character, such as a line feed at its end");
        }
        return value;
    }
}
