package dev.millrace.firehose.destination;

import dev.millrace.base.DestinationException;
import dev.millrace.firehose.model.FirehoseErrors;
import dev.millrace.firehose.model.Settings;
import dev.millrace.outbound.endpoints.Secrets;
import dev.millrace.outbound.http.HttpCall;
import java.io.IOException;

/** A destination's passwords and keys: those of its secret if it has one enabled, and otherwise those of its settings. */
public final class Credentials {
    private static final String MEMBER = "SecretsManagerConfiguration";

    private final Settings settings;
    private final Secrets secrets;

    /** Throws AWS's error if a secret is enabled and not named. */
    public Credentials(Settings settings, Secrets secrets) {
        this.settings = settings;
        this.secrets = secrets;
        FirehoseErrors.require(
                !areSecret() || settings.has(MEMBER, "SecretARN"),
                "SecretARN is required when SecretsManagerConfiguration is enabled.");
    }

    public boolean areSecret() {
        return settings.isEnabled(MEMBER);
    }

    /** Throws AWS's error unless the secret can be looked for or, without one, the settings have these members. */
    public void verify(String... members) {
        if (areSecret()) {
            secrets.objectionTo(arn()).ifPresent(objection -> {
                throw FirehoseErrors.invalid(objection + ".");
            });
        }
        for (String member : members) {
            FirehoseErrors.require(
                    areSecret() || settings.has(member),
                    member + " is required unless SecretsManagerConfiguration is enabled.");
        }
    }

    /** Returns a key of the secret, which it must have, or the member at a path of the settings, or "". It may block. */
    public String get(String key, String... path) throws IOException {
        String value = optional(key, path);
        if (areSecret() && value.isEmpty()) {
            throw new DestinationException("The secret " + arn() + " has no " + key);
        }
        return value;
    }

    public String optional(String key, String... path) throws IOException {
        return areSecret() ? secrets.get(arn()).getOrDefault(key, "") : settings.text(path);
    }

    /** As {@link #get}, for a value that goes into a header. */
    public String forHeader(String key, String... path) throws IOException {
        String value = get(key, path);
        if (!HttpCall.isHeaderValue(value)) {
            throw new DestinationException("The " + key + " has a control character, such as a line feed at its end");
        }
        return value;
    }

    private String arn() {
        return settings.text(MEMBER, "SecretARN");
    }
}
