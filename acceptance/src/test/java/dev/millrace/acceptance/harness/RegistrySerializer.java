package dev.millrace.acceptance.harness;

import com.amazonaws.services.schemaregistry.deserializers.GlueSchemaRegistryKafkaDeserializer;
import com.amazonaws.services.schemaregistry.serializers.GlueSchemaRegistryKafkaSerializer;
import com.amazonaws.services.schemaregistry.serializers.json.JsonDataWithSchema;
import java.util.Map;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;

/** AWS's own serializer for the Schema Registry, which registers whatever schema it has not seen. */
public final class RegistrySerializer implements AutoCloseable {
    private final AwsCredentialsProvider credentials =
            StaticCredentialsProvider.create(AwsBasicCredentials.create("test", "test"));
    private final Map<String, Object> settings;
    private final GlueSchemaRegistryKafkaSerializer serializer;

    public RegistrySerializer(Server server, String schemaName, String compression) {
        settings = Map.of(
                "endpoint",
                server.endpoint().toString(),
                "region",
                "us-east-1",
                "dataFormat",
                "JSON",
                "schemaName",
                schemaName,
                "schemaAutoRegistrationEnabled",
                true,
                "compression",
                compression);
        serializer = new GlueSchemaRegistryKafkaSerializer(credentials, settings);
    }

    public byte[] serialize(String schema, String json) {
        return serializer.serialize(
                "stream", JsonDataWithSchema.builder(schema, json).build());
    }

    /** Looks the record's schema up, as a consumer does. */
    public JsonDataWithSchema deserialize(byte[] record) {
        try (GlueSchemaRegistryKafkaDeserializer deserializer =
                new GlueSchemaRegistryKafkaDeserializer(credentials, settings)) {
            return (JsonDataWithSchema) deserializer.deserialize("stream", record);
        }
    }

    @Override
    public void close() {
        serializer.close();
    }
}
