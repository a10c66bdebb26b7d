package dev.millrace.base;

/** Kafka quotes the word of {@code sasl.jaas.config} that it cannot parse, which is often a part of the password. */
public final class JaasErrors {
    private JaasErrors() {}

    public static String mask(String message) {
        return message.replaceFirst("(?s)'.*' in JAAS config", "'***' in JAAS config");
    }
}
