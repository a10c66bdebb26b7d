package dev.millrace.outbound.auth;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.UnsupportedCallbackException;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.common.config.SaslConfigs;
import org.apache.kafka.common.security.auth.AuthenticateCallbackHandler;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.exception.SdkClientException;
import software.amazon.msk.auth.iam.internals.AWSCredentialsCallback;

/**
 * Gives the server's own credentials to AWS's SASL client for MSK. It takes the place of that library's handler, which
 * searches for credentials by itself and ends at the instance's metadata service.
 */
@SuppressWarnings("NullAway.Init") // Kafka configures it before any other use.
public final class MskLogin implements AuthenticateCallbackHandler {
    private static final String MECHANISM = "AWS_MSK_IAM";
    private static final String LIBRARY = "software.amazon.msk.";
    private static final String CREDENTIALS = "millrace.credentials";
    private static final String PROFILE_OPTION = "awsProfileName";

    private OwnCredentials credentials;
    private @Nullable String profile;

    /**
     * Returns the Kafka client properties to set on top of the operator's. There are none unless those ask for IAM.
     * @throws IllegalArgumentException with a message for the operator
     */
    public static Map<String, Object> overridesFor(Map<String, String> properties, OwnCredentials credentials) {
        Map<String, String> rest = new HashMap<>(properties);
        boolean usesIam = MECHANISM.equals(
                rest.getOrDefault(SaslConfigs.SASL_MECHANISM, "").strip());
        String handler = usesIam ? rest.remove(SaslConfigs.SASL_CLIENT_CALLBACK_HANDLER_CLASS) : null;
        if (rest.values().stream().anyMatch(value -> value.contains(LIBRARY) && value.contains("CallbackHandler"))) {
            throw new IllegalArgumentException(
                    "For MSK with IAM, set sasl.mechanism=" + MECHANISM + " and no sasl.login.callback.handler.class");
        }
        if (!usesIam) {
            return Map.of();
        }
        if (handler != null && !handler.strip().equals(LIBRARY + "auth.iam.IAMClientCallbackHandler")) {
            throw new IllegalArgumentException("MSK with IAM signs with the server's own credentials, so leave out "
                    + SaslConfigs.SASL_CLIENT_CALLBACK_HANDLER_CLASS);
        }
        // The library looks the region up whenever a broker's name has none, and a broker may advertise any name.
        if (!credentials.allowsRegionLookup()) {
            throw new IllegalArgumentException("MSK with IAM needs a region: set AWS_REGION for the server");
        }
        return Map.of(SaslConfigs.SASL_CLIENT_CALLBACK_HANDLER_CLASS, MskLogin.class, CREDENTIALS, credentials);
    }

    @Override
    public void configure(Map<String, ?> properties, String mechanism, List<AppConfigurationEntry> entries) {
        credentials = (OwnCredentials) requireNonNull(properties.get(CREDENTIALS));
        for (AppConfigurationEntry entry : entries) {
            entry.getOptions().forEach((name, value) -> {
                if (!name.equals(PROFILE_OPTION)) {
                    throw new IllegalArgumentException("MSK with IAM does not take the option " + name
                            + ". For a role, name a profile that has a role_arn with " + PROFILE_OPTION);
                }
                profile = value.toString();
            });
        }
    }

    @Override
    public void handle(Callback[] callbacks) throws UnsupportedCallbackException {
        for (Callback callback : callbacks) {
            if (!(callback instanceof AWSCredentialsCallback asked)) {
                throw new UnsupportedCallbackException(callback);
            }
            try {
                asked.setAwsCredentials(
                        profile == null ? credentials.resolveCredentials() : credentials.resolveProfile(profile));
            } catch (SdkClientException e) {
                asked.setLoadingException(e);
            }
        }
    }

    @Override
    public void close() {
        // The credentials belong to the server, and outlive each Kafka client.
    }
}
