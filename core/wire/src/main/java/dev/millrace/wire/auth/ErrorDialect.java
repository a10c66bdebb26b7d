package dev.millrace.wire.auth;

import dev.millrace.wire.AwsException;

/** The status and the type that a family of AWS's services gives to each {@link Refusal}. */
public enum ErrorDialect {
    JSON,
    REST_JSON,
    QUERY,
    S3,
    /** The Iceberg catalog and the server's own routes, whose callers may answer a 401 with HTTP Basic. */
    HTTP;

    public AwsException word(Refusal refusal) {
        Refusal.Kind kind = refusal.kind();
        String message = refusal.getMessage();
        return switch (this) {
            case JSON -> new AwsException(400, jsonType(kind), message);
            case REST_JSON -> new AwsException(403, jsonType(kind), message);
            case QUERY -> new AwsException(kind == Refusal.Kind.INCOMPLETE ? 400 : 403, queryType(kind), message);
            case S3 -> s3Error(kind, message);
            case HTTP ->
                kind == Refusal.Kind.DENIED
                        ? new AwsException(403, "ForbiddenException", message)
                        : new AwsException(401, "NotAuthorizedException", message);
        };
    }

    private static String jsonType(Refusal.Kind kind) {
        return switch (kind) {
            case UNSIGNED -> "MissingAuthenticationTokenException";
            case INCOMPLETE -> "IncompleteSignatureException";
            case UNKNOWN_KEY, WRONG_TOKEN -> "UnrecognizedClientException";
            case EXPIRED_TOKEN -> "ExpiredTokenException";
            case WRONG_SIGNATURE, WRONG_TIME, WRONG_BODY -> "InvalidSignatureException";
            case DENIED -> "AccessDeniedException";
        };
    }

    private static String queryType(Refusal.Kind kind) {
        return switch (kind) {
            case UNSIGNED -> "MissingAuthenticationToken";
            case INCOMPLETE -> "IncompleteSignature";
            case UNKNOWN_KEY, WRONG_TOKEN -> "InvalidClientTokenId";
            case EXPIRED_TOKEN -> "ExpiredToken";
            case WRONG_SIGNATURE, WRONG_TIME, WRONG_BODY -> "SignatureDoesNotMatch";
            case DENIED -> "AccessDenied";
        };
    }

    private static AwsException s3Error(Refusal.Kind kind, String message) {
        return switch (kind) {
            case UNSIGNED, DENIED -> new AwsException(403, "AccessDenied", message);
            case INCOMPLETE -> new AwsException(400, "AuthorizationHeaderMalformed", message);
            case UNKNOWN_KEY -> new AwsException(403, "InvalidAccessKeyId", message);
            case WRONG_TOKEN -> new AwsException(400, "InvalidToken", message);
            case EXPIRED_TOKEN -> new AwsException(400, "ExpiredToken", message);
            case WRONG_SIGNATURE -> new AwsException(403, "SignatureDoesNotMatch", message);
            case WRONG_TIME -> new AwsException(403, "RequestTimeTooSkewed", message);
            case WRONG_BODY -> new AwsException(400, "XAmzContentSHA256Mismatch", message);
        };
    }
}
