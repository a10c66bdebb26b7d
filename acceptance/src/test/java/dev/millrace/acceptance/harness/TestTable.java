package dev.millrace.acceptance.harness;

import static software.amazon.awssdk.services.dynamodb.model.AttributeValue.fromN;
import static software.amazon.awssdk.services.dynamodb.model.AttributeValue.fromS;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import software.amazon.awssdk.services.dynamodb.DynamoDbClient;
import software.amazon.awssdk.services.dynamodb.model.AttributeAction;
import software.amazon.awssdk.services.dynamodb.model.AttributeDefinition;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;
import software.amazon.awssdk.services.dynamodb.model.AttributeValueUpdate;
import software.amazon.awssdk.services.dynamodb.model.BillingMode;
import software.amazon.awssdk.services.dynamodb.model.ConditionalCheckFailedException;
import software.amazon.awssdk.services.dynamodb.model.CreateGlobalSecondaryIndexAction;
import software.amazon.awssdk.services.dynamodb.model.CreateTableRequest;
import software.amazon.awssdk.services.dynamodb.model.ExpectedAttributeValue;
import software.amazon.awssdk.services.dynamodb.model.KeySchemaElement;
import software.amazon.awssdk.services.dynamodb.model.KeyType;
import software.amazon.awssdk.services.dynamodb.model.ProjectionType;
import software.amazon.awssdk.services.dynamodb.model.ScalarAttributeType;
import software.amazon.awssdk.services.dynamodb.model.ScanRequest;
import software.amazon.awssdk.services.dynamodb.model.TableDescription;
import software.amazon.awssdk.services.dynamodb.model.UpdateItemRequest;
import software.amazon.awssdk.services.dynamodb.model.UpdateItemResponse;

/** A lease table as one client sees it, with short ways to write and read. */
public record TestTable(DynamoDbClient client, String name) {
    public static final String KEY = "leaseKey";

    public static TestTable on(Server server) {
        return new TestTable(server.client(DynamoDbClient.builder()), "table-" + UUID.randomUUID());
    }

    public static Map<String, AttributeValue> key(String key) {
        return Map.of(KEY, fromS(key));
    }

    public static KeySchemaElement element(String attribute, KeyType type) {
        return KeySchemaElement.builder().attributeName(attribute).keyType(type).build();
    }

    public static AttributeDefinition defined(String attribute, ScalarAttributeType type) {
        return AttributeDefinition.builder()
                .attributeName(attribute)
                .attributeType(type)
                .build();
    }

    public TestTable create() {
        return create(request -> {});
    }

    public TestTable create(Consumer<CreateTableRequest.Builder> changes) {
        client.createTable(request -> changes.accept(request.tableName(name)
                .keySchema(element(KEY, KeyType.HASH))
                .attributeDefinitions(defined(KEY, ScalarAttributeType.S))
                .billingMode(BillingMode.PAY_PER_REQUEST)));
        return this;
    }

    /** Adds the index that KCL 3 adds, unless it is changed. */
    public TableDescription index(String index, Consumer<CreateGlobalSecondaryIndexAction.Builder> changes) {
        return client.updateTable(request -> request.tableName(name)
                        .attributeDefinitions(
                                defined("owner", ScalarAttributeType.S), defined(KEY, ScalarAttributeType.S))
                        .globalSecondaryIndexUpdates(update -> update.create(action -> changes.accept(action.indexName(
                                        index)
                                .keySchema(element("owner", KeyType.HASH), element(KEY, KeyType.RANGE))
                                .projection(projection -> projection.projectionType(ProjectionType.KEYS_ONLY))))))
                .tableDescription();
    }

    public TestTable via(Server other) {
        return new TestTable(other.client(DynamoDbClient.builder()), name);
    }

    public TableDescription describe() {
        return client.describeTable(request -> request.tableName(name)).table();
    }

    public void delete() {
        client.deleteTable(request -> request.tableName(name));
    }

    public void put(String key, Map<String, AttributeValue> attributes) {
        Map<String, AttributeValue> item = new HashMap<>(attributes);
        item.putAll(key(key));
        client.putItem(request -> request.tableName(name).item(item));
    }

    public UpdateItemResponse update(String key, Consumer<UpdateItemRequest.Builder> settings) {
        return client.updateItem(
                request -> settings.accept(request.tableName(name).key(key(key))));
    }

    /** Raises an item's {@code counter} by one if it is {@code seen}, as a worker takes a lease. */
    public boolean raise(String key, long seen) {
        try {
            update(
                    key,
                    request -> request.expected(Map.of(
                                    "counter",
                                    ExpectedAttributeValue.builder()
                                            .value(fromN("" + seen))
                                            .build()))
                            .attributeUpdates(Map.of(
                                    "counter",
                                    AttributeValueUpdate.builder()
                                            .action(AttributeAction.ADD)
                                            .value(fromN("1"))
                                            .build())));
            return true;
        } catch (ConditionalCheckFailedException e) {
            return false;
        }
    }

    public long counter(String key) {
        return Long.parseLong(get(key).get("counter").n());
    }

    public Map<String, AttributeValue> get(String key) {
        return client.getItem(request -> request.tableName(name).key(key(key))).item();
    }

    public List<Map<String, AttributeValue>> scan(Consumer<ScanRequest.Builder> settings) {
        return client.scanPaginator(request -> settings.accept(request.tableName(name))).items().stream()
                .toList();
    }

    public List<String> keys(Consumer<ScanRequest.Builder> settings) {
        return scan(settings).stream().map(item -> item.get(KEY).s()).toList();
    }

    public List<String> keys() {
        return keys(request -> {});
    }
}
