package dev.millrace.s3;

import dev.millrace.wire.http.Request;
import dev.millrace.wire.http.Response;
import io.netty.util.AsciiString;

/**
 * Refuses S3 Control, whose calls are signed as S3's are. Terraform asks it for a bucket's tags first, and turns to S3's
 * own operations on this error code, but not on NotImplemented.
 */
final class S3Control {
    private static final AsciiString ACCOUNT = AsciiString.cached("x-amz-account-id");

    private S3Control() {}

    static boolean isCalledBy(Request request) {
        return request.header(ACCOUNT) != null && request.uri().startsWith("/v20180820/");
    }

    static Response refuse(Request request) {
        return Xml.respond(
                request,
                405,
                "ErrorResponse",
                xml -> xml.element(
                        "Error",
                        error -> error.text("Code", "MethodNotAllowed")
                                .text(
                                        "Message",
                                        "S3 Control is not supported by Millrace. For a bucket's tags, use S3's own operations.")));
    }
}
