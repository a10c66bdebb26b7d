package dev.millrace.delivery.activity;

import dev.millrace.objects.ObjectId;
import org.jspecify.annotations.Nullable;

/**
 * Something that a delivery has written. It travels between nodes.
 *
 * @param place an object's {@code s3://} address, or a table's name
 * @param detail a snapshot's id, or the reason for errors
 * @param records a snapshot's rows, or the records that failed
 */
public record WrittenOutput(
        Kind kind, String place, @Nullable String detail, long records, long bytes, long millis) {
    public enum Kind {
        OBJECT,
        SNAPSHOT,
        ERRORS
    }

    public static WrittenOutput ofObject(ObjectId object, long bytes) {
        return new WrittenOutput(Kind.OBJECT, object.toString(), null, 0, bytes, 0);
    }

    public WrittenOutput asErrors(String type) {
        return new WrittenOutput(Kind.ERRORS, place, type, records, bytes, millis);
    }
}
