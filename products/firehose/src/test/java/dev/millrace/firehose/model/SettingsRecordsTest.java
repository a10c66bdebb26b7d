package dev.millrace.firehose.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.firehose.destinations.http.HttpSettings;
import dev.millrace.firehose.destinations.iceberg.IcebergSettings;
import dev.millrace.firehose.destinations.redshift.RedshiftSettings;
import dev.millrace.firehose.destinations.s3.ExtendedS3Settings;
import dev.millrace.firehose.destinations.search.SearchSettings;
import dev.millrace.firehose.destinations.snowflake.SnowflakeSettings;
import dev.millrace.firehose.destinations.splunk.SplunkSettings;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import software.amazon.awssdk.core.SdkField;
import software.amazon.awssdk.core.protocol.MarshallingType;
import software.amazon.awssdk.services.firehose.model.CreateDeliveryStreamRequest;

class SettingsRecordsTest {
    /** Each record of settings, and the members of CreateDeliveryStream that it is read from. */
    static Stream<Arguments> records() {
        return Stream.of(
                Arguments.of(DestinationSettings.class, ".*DestinationConfiguration"),
                Arguments.of(BucketSettings.class, "ExtendedS3Destination.*"),
                Arguments.of(ExtendedS3Settings.class, "ExtendedS3Destination.*"),
                Arguments.of(IcebergSettings.class, "IcebergDestination.*"),
                Arguments.of(HttpSettings.class, "HttpEndpointDestination.*"),
                Arguments.of(SearchSettings.class, ".*[sS]earch.*"),
                Arguments.of(SplunkSettings.class, "SplunkDestination.*"),
                Arguments.of(RedshiftSettings.class, "RedshiftDestination.*"),
                Arguments.of(SnowflakeSettings.class, "SnowflakeDestination.*"),
                Arguments.of(SourceSettings.Kinesis.class, "KinesisStreamSource.*"),
                Arguments.of(SourceSettings.Topic.class, "MSKSource.*"));
    }

    @ParameterizedTest
    @MethodSource("records")
    void everyComponentHasTheNameAndTheTypeOfAMemberInAwssModel(Class<? extends Record> type, String members) {
        List<SdkField<?>> shapes = CreateDeliveryStreamRequest.builder().sdkFields().stream()
                .filter(field -> field.locationName().matches(members))
                .toList();

        assertThat(mismatches(type, shapes)).isEmpty();
        assertThat(Settings.EMPTY.as(type)).hasNoNullFieldsOrProperties();
    }

    @Test
    void aMisspeltNameAndAWrongTypeAreFound() {
        record Wrong(String bucketAnr, int prefix, String roleArn) {}

        assertThat(mismatches(Wrong.class, CreateDeliveryStreamRequest.builder().sdkFields()))
                .containsExactly("bucketAnr", "prefix");
    }

    @Test
    void settingsAreParsedOnceAndPrintNoSecret() {
        Settings json = Settings.parse("{\"HECToken\": \"marker\", \"HECAcknowledgmentTimeoutInSeconds\": 180}");

        SplunkSettings splunk = json.as(SplunkSettings.class);

        assertThat(splunk).isEqualTo(new SplunkSettings("", "", new Credential(true, "marker"), 180));
        assertThat(json.as(SplunkSettings.class)).isSameAs(splunk);
        assertThat(splunk.toString()).doesNotContain("marker");
    }

    /** Returns the components, at any depth, that none of the shapes has. */
    private static List<String> mismatches(Class<?> type, List<SdkField<?>> shapes) {
        List<String> mismatches = new ArrayList<>();
        for (RecordComponent component : type.getRecordComponents()) {
            Class<?> held = withoutOptional(component);
            List<SdkField<?>> members = shapes.stream()
                    .filter(shape -> shape.constructor() != null)
                    .flatMap(shape -> shape.constructor().get().sdkFields().stream())
                    .filter(member -> member.locationName().equalsIgnoreCase(component.getName()))
                    .filter(member -> member.marshallingType().equals(wireTypeOf(held)))
                    .toList();
            if (members.isEmpty()) {
                mismatches.add(component.getName());
            } else if (held.isRecord()
                    && !List.of(Credential.class, BucketSettings.class).contains(held)) {
                mismatches.addAll(mismatches(held, members));
            }
        }
        return mismatches;
    }

    private static Class<?> withoutOptional(RecordComponent component) {
        return component.getType() == Optional.class
                ? (Class<?>) ((ParameterizedType) component.getGenericType()).getActualTypeArguments()[0]
                : component.getType();
    }

    private static MarshallingType<?> wireTypeOf(Class<?> type) {
        if (type == String.class || type == Credential.class) {
            return MarshallingType.STRING;
        } else if (type.isPrimitive()) {
            return type == int.class ? MarshallingType.INTEGER : MarshallingType.BOOLEAN;
        }
        return type == List.class ? MarshallingType.LIST : MarshallingType.SDK_POJO;
    }
}
