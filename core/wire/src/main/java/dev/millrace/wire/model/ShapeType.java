package dev.millrace.wire.model;

import dev.millrace.wire.AwsException;
import java.util.Map;
import software.amazon.awssdk.core.SdkField;
import software.amazon.awssdk.core.protocol.MarshallingType;

/** The types that members of the served APIs have. */
public enum ShapeType {
    STRING,
    INTEGER,
    LONG,
    DOUBLE,
    BOOLEAN,
    TIMESTAMP,
    BLOB,
    LIST,
    MAP,
    STRUCTURE;

    private static final Map<MarshallingType<?>, ShapeType> BY_SDK_TYPE = Map.of(
            MarshallingType.STRING, STRING,
            MarshallingType.INTEGER, INTEGER,
            MarshallingType.LONG, LONG,
            MarshallingType.DOUBLE, DOUBLE,
            MarshallingType.BOOLEAN, BOOLEAN,
            MarshallingType.INSTANT, TIMESTAMP,
            MarshallingType.SDK_BYTES, BLOB,
            MarshallingType.LIST, LIST,
            MarshallingType.MAP, MAP,
            MarshallingType.SDK_POJO, STRUCTURE);

    public static ShapeType of(SdkField<?> field) {
        ShapeType type = BY_SDK_TYPE.get(field.marshallingType());
        if (type == null) {
            throw AwsException.validation("The member " + field.memberName() + " is not supported by Millrace.");
        }
        return type;
    }
}
