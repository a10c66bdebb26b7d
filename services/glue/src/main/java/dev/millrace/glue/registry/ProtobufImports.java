package dev.millrace.glue.registry;

import com.squareup.wire.schema.CoreLoader;
import com.squareup.wire.schema.CoreLoaderKt;
import com.squareup.wire.schema.ErrorCollector;
import com.squareup.wire.schema.Loader;
import com.squareup.wire.schema.Location;
import com.squareup.wire.schema.ProtoFile;
import com.squareup.wire.schema.internal.parser.ProtoParser;
import java.util.Map;

/**
 * The files that a Protobuf definition may import, which are those that Glue's serializer has. Wire brings most of the
 * well-known types. The others are declared by name alone, since no version of a schema can change them.
 */
final class ProtobufImports implements Loader {
    private static final Map<String, String> DECLARATIONS = Map.ofEntries(
            Map.entry("google/protobuf/api", "message Api {} message Method {} message Mixin {}"),
            Map.entry("google/protobuf/source_context", "message SourceContext {}"),
            Map.entry(
                    "google/protobuf/type",
                    "message Type {} message Field {} message Enum {} message EnumValue {} message Option {} enum Syntax {SYNTAX_PROTO2 = 0;}"),
            Map.entry("google/type/calendar_period", "enum CalendarPeriod {CALENDAR_PERIOD_UNSPECIFIED = 0;}"),
            Map.entry("google/type/color", "message Color {}"),
            Map.entry("google/type/date", "message Date {}"),
            Map.entry("google/type/dayofweek", "enum DayOfWeek {DAY_OF_WEEK_UNSPECIFIED = 0;}"),
            Map.entry("google/type/expr", "message Expr {}"),
            Map.entry("google/type/fraction", "message Fraction {}"),
            Map.entry("google/type/interval", "message Interval {}"),
            Map.entry("google/type/latlng", "message LatLng {}"),
            Map.entry("google/type/localized_text", "message LocalizedText {}"),
            Map.entry("google/type/money", "message Money {}"),
            Map.entry("google/type/month", "enum Month {MONTH_UNSPECIFIED = 0;}"),
            Map.entry("google/type/phone_number", "message PhoneNumber {}"),
            Map.entry("google/type/postal_address", "message PostalAddress {}"),
            Map.entry("google/type/quaternion", "message Quaternion {}"),
            Map.entry("google/type/timeofday", "message TimeOfDay {}"),
            Map.entry("additionalTypes/decimal", "message Decimal {}"),
            Map.entry(
                    "metadata/metadata",
                    "import 'google/protobuf/descriptor.proto'; extend google.protobuf.FieldOptions {string metadata_key = 50001; string metadata_value = 50002;}"));

    @Override
    public ProtoFile load(String path) {
        if (CoreLoaderKt.isWireRuntimeProto(path)) {
            return CoreLoader.INSTANCE.load(path);
        }
        String declarations = DECLARATIONS.get(path.replaceFirst("\\.proto$", ""));
        if (declarations == null) {
            throw new IllegalArgumentException("It imports " + path + ", which is not among the files that Glue has");
        }
        String packageName = path.substring(0, path.lastIndexOf('/')).replace('/', '.');
        return ProtoFile.Companion.get(ProtoParser.Companion.parse(
                Location.get(path), "syntax = 'proto3'; package " + packageName + "; " + declarations));
    }

    @Override
    public Loader withErrors(ErrorCollector errors) {
        return this;
    }
}
