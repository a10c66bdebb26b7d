package dev.millrace.lake.s3;

import dev.millrace.wire.AwsException;

/** S3's errors that several calls share. */
final class S3Errors {
    private S3Errors() {}

    static AwsException invalidArgument(String message) {
        return new AwsException(400, "InvalidArgument", message);
    }

    static AwsException malformedXml() {
        return new AwsException(
                400,
                "MalformedXML",
                "The XML you provided was not well-formed or did not validate against our published schema.");
    }

    static AwsException noSuchKey() {
        return new AwsException(404, "NoSuchKey", "The specified key does not exist.");
    }

    static AwsException notImplemented(String what) {
        return new AwsException(
                501, "NotImplemented", what + " is not supported by Millrace, which is not a general S3 server.");
    }
}
