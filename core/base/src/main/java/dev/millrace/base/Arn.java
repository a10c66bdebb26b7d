package dev.millrace.base;

/** The name of a regional AWS resource: {@code arn:PARTITION:SERVICE:REGION:ACCOUNT:RESOURCE}. */
public record Arn(String service, Scope scope, String resource) {

    /**
     * Parses an ARN.
     *
     * @throws IllegalArgumentException if a part is missing or malformed, or the partition is not the region's
     */
    public static Arn parse(String text) {
        String[] parts = text.split(":", 6);
        if (parts.length != 6 || !parts[0].equals("arn")) {
            throw new IllegalArgumentException("An ARN has the form arn:PARTITION:SERVICE:REGION:ACCOUNT:RESOURCE");
        }
        Scope scope = new Scope(parts[4], parts[3]);
        if (!parts[1].equals(scope.partition())) {
            throw new IllegalArgumentException("Region " + scope.region() + " is in partition " + scope.partition());
        }
        return new Arn(parts[2], scope, parts[5]);
    }

    @Override
    public String toString() {
        return String.join(":", "arn", scope.partition(), service, scope.region(), scope.account(), resource);
    }
}
