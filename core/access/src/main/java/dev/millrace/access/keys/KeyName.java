package dev.millrace.access.keys;

import dev.millrace.base.Arn;
import dev.millrace.base.Scope;
import java.util.Set;
import java.util.regex.Pattern;

/** A key as a caller names it, by its id, its alias or the ARN of either, for a resource in {@code scope}. This is a stored format. */
public record KeyName(Scope scope, String text) {
    /** The alias that stands for the AWS owned key of Firehose streams. */
    public static final String OF_FIREHOSE = "alias/aws/firehose";

    public static final String OF_KINESIS = "alias/aws/kinesis";

    public static final String OF_S3 = "alias/aws/s3";

    static final Set<String> MANAGED_ALIASES = Set.of(OF_FIREHOSE, OF_KINESIS, OF_S3);

    static final String ALIAS = "alias/";
    static final String MANAGED_ALIAS = "alias/aws/";

    private static final Pattern FORM =
            Pattern.compile("(arn:aws[-a-z]*:kms:[\\w-]+:\\d{12}:)?(alias/[\\w/-]{1,250}|(key/)?[0-9a-zA-Z-]{1,128})");

    static boolean hasValidForm(String text) {
        return FORM.matcher(text).matches();
    }

    /** Returns the bare id, or {@code alias/NAME}. */
    String shortForm() {
        return shortFormOf(text);
    }

    static String shortFormOf(String text) {
        String resource = text.substring(text.lastIndexOf(':') + 1);
        return resource.startsWith("key/") ? resource.substring("key/".length()) : resource;
    }

    /** Returns the ARN of the key, or of the alias, as it is named. */
    public String arn() {
        String name = shortForm();
        return text.startsWith("arn:")
                ? text
                : new Arn("kms", scope, name.startsWith(ALIAS) ? name : "key/" + name).toString();
    }

    /** Whether it names one of the keys that AWS would manage. */
    boolean namesManagedKey() {
        return shortForm().startsWith(MANAGED_ALIAS);
    }

    KeyException notFound() {
        return new KeyException(KeyException.Kind.NOT_FOUND, "Key '" + text + "' does not exist");
    }
}
