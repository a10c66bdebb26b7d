package dev.millrace.acceptance.companions;

import static dev.millrace.acceptance.harness.Refusals.assertInUse;
import static dev.millrace.acceptance.harness.Refusals.assertNotFound;
import static dev.millrace.acceptance.harness.Refusals.assertNotValid;
import static org.assertj.core.api.Assertions.assertThat;
import static software.amazon.awssdk.services.dynamodb.model.AttributeValue.fromN;
import static software.amazon.awssdk.services.dynamodb.model.AttributeValue.fromNs;
import static software.amazon.awssdk.services.dynamodb.model.AttributeValue.fromS;

import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestTable;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import software.amazon.awssdk.services.dynamodb.DynamoDbClient;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;
import software.amazon.awssdk.services.dynamodb.model.BillingMode;
import software.amazon.awssdk.services.dynamodb.model.GlobalSecondaryIndexDescription;
import software.amazon.awssdk.services.dynamodb.model.IndexStatus;
import software.amazon.awssdk.services.dynamodb.model.KeyType;
import software.amazon.awssdk.services.dynamodb.model.ListTablesResponse;
import software.amazon.awssdk.services.dynamodb.model.PointInTimeRecoveryStatus;
import software.amazon.awssdk.services.dynamodb.model.ProjectionType;
import software.amazon.awssdk.services.dynamodb.model.ScalarAttributeType;
import software.amazon.awssdk.services.dynamodb.model.ScanResponse;
import software.amazon.awssdk.services.dynamodb.model.TableDescription;
import software.amazon.awssdk.services.dynamodb.model.TableStatus;

@Tag("store")
class LeaseTablesTest {
    private static final String BEYOND = "lease store for the KCL, not DynamoDB";

    private final Server server = Server.shared();
    private final TestTable table = TestTable.on(server);
    private final DynamoDbClient client = table.client();

    @Test
    void aTableReportsWhatItWasGiven() {
        table.create(request -> request.billingMode(BillingMode.PROVISIONED)
                .provisionedThroughput(
                        capacity -> capacity.readCapacityUnits(7L).writeCapacityUnits(9L))
                .tags(tag -> tag.key("team").value("orders")));
        table.put("a", Map.of());
        client.updateContinuousBackups(request -> request.tableName(table.name())
                .pointInTimeRecoverySpecification(recovery -> recovery.pointInTimeRecoveryEnabled(true)));

        TableDescription description = table.describe();
        assertThat(description.tableStatus()).isEqualTo(TableStatus.ACTIVE);
        assertThat(description.tableArn()).isEqualTo("arn:aws:dynamodb:us-east-1:000000000000:table/" + table.name());
        assertThat(description.provisionedThroughput().writeCapacityUnits()).isEqualTo(9);
        assertThat(description.itemCount()).isOne();
        assertThat(description.tableSizeBytes()).isPositive();
        assertThat(client.listTagsOfResource(request -> request.resourceArn(description.tableArn()))
                        .tags())
                .extracting(tag -> tag.key() + "=" + tag.value())
                .containsExactly("team=orders");
        assertThat(client.describeContinuousBackups(request -> request.tableName(table.name()))
                        .continuousBackupsDescription()
                        .pointInTimeRecoveryDescription()
                        .pointInTimeRecoveryStatus())
                .isEqualTo(PointInTimeRecoveryStatus.ENABLED);
        assertInUse(table::create).contains(table.name());
    }

    @Test
    void aTableIsDeletedWithItsItemsUnlessItIsProtected() {
        table.create(request -> request.deletionProtectionEnabled(true)).put("a", Map.of());
        assertNotValid(table::delete).contains("protected against deletion");

        client.updateTable(request -> request.tableName(table.name()).deletionProtectionEnabled(false));
        table.delete();

        assertNotFound(table::describe).contains(table.name());
        assertNotFound(() -> table.put("a", Map.of()));
        assertThat(table.create().keys()).isEmpty();
    }

    @Test
    void tablesAreListedInPagesAndByRegion() {
        DynamoDbClient elsewhere = server.client(DynamoDbClient.builder(), "test-" + UUID.randomUUID());
        table.create();
        Stream.of("ccc", "aaa", "bbb").forEach(name -> new TestTable(elsewhere, name).create());

        assertThat(elsewhere.listTablesPaginator(request -> request.limit(2)).stream()
                        .map(ListTablesResponse::tableNames))
                .containsExactly(List.of("aaa", "bbb"), List.of("ccc"));
    }

    @Test
    void anIndexFindsTheKeysOfAnOwner() {
        table.create().put("c", Map.of("owner", fromS("me"), "counter", fromN("1")));
        assertThat(table.index("ByOwner", index -> {}).globalSecondaryIndexes())
                .extracting(GlobalSecondaryIndexDescription::indexStatus)
                .containsExactly(IndexStatus.ACTIVE);
        table.put("a", Map.of("owner", fromS("me")));
        table.put("b", Map.of("owner", fromS("you")));
        table.put("d", Map.of());

        assertThat(query("ByOwner", "owner = :me"))
                .containsExactly(
                        Map.of(TestTable.KEY, fromS("a"), "owner", fromS("me")),
                        Map.of(TestTable.KEY, fromS("c"), "owner", fromS("me")));
        assertNotValid(() -> query("Other", "owner = :me")).contains("does not have the specified index");
        assertNotValid(() -> query("ByOwner", "counter = :me")).contains(BEYOND);
        assertNotValid(() -> query(null, "leaseKey = :me")).contains(BEYOND);
        assertNotValid(() -> table.put("e", Map.of("owner", fromN("1")))).contains("owner must be a string");
        assertNotValid(() -> table.index("ByOwner", index -> {})).contains("already exists");
    }

    @Test
    void aScanFiltersAfterItsLimitAndItsSegmentsShareOutTheItems() {
        table.create();
        List<String> keys =
                IntStream.range(10, 22).mapToObj(number -> "shard-" + number).toList();
        keys.forEach(key -> table.put(key, Map.of("streamName", fromS(key.endsWith("1") ? "rare" : "usual"))));

        assertThat(table.keys(request -> request.limit(5)
                        .filterExpression("streamName = :name")
                        .expressionAttributeValues(Map.of(":name", fromS("rare")))))
                .containsExactly("shard-11", "shard-21");
        List<List<String>> segments = IntStream.range(0, 3)
                .mapToObj(segment -> table.keys(
                        request -> request.segment(segment).totalSegments(3).limit(2)))
                .toList();
        assertThat(segments).noneMatch(List::isEmpty);
        assertThat(segments.stream().flatMap(List::stream)).containsExactlyInAnyOrderElementsOf(keys);
        assertNotValid(() -> table.keys(request -> request.segment(3).totalSegments(3)))
                .contains("the smaller");
    }

    @Test
    void aPageEndsAfterAMebibyte() {
        table.create();
        Stream.of("a", "b", "c", "d").forEach(key -> table.put(key, Map.of("state", fromS("x".repeat(390 << 10)))));

        assertThat(client.scanPaginator(request -> request.tableName(table.name())).stream()
                        .map(ScanResponse::count))
                .containsExactly(3, 1);
    }

    @Test
    void whatNoKclAsksForIsRefusedByName() {
        assertNotValid(() -> table.create(request -> request.streamSpecification(stream -> stream.streamEnabled(true))))
                .contains("StreamSpecification", BEYOND);
        assertNotValid(() -> table.create(request ->
                        request.keySchema(TestTable.element("a", KeyType.HASH), TestTable.element("b", KeyType.RANGE))))
                .contains("KeySchema", BEYOND);
        assertNotValid(() -> table.create(request ->
                        request.attributeDefinitions(TestTable.defined(TestTable.KEY, ScalarAttributeType.N))))
                .contains("not a string", BEYOND);
        table.create();
        assertNotValid(() -> table.index(
                        "All", index -> index.projection(projection -> projection.projectionType(ProjectionType.ALL))))
                .contains("KEYS_ONLY", BEYOND);
        assertNotValid(() -> table.keys(request -> request.projectionExpression("a")))
                .contains("ProjectionExpression", BEYOND);
        assertNotValid(() -> table.put("a", Map.of("set", fromNs(List.of("1")))))
                .contains("AttributeValue.NS", BEYOND);
        assertNotValid(client::listBackups).contains("ListBackups", BEYOND);
    }

    @Test
    void aBadTableIsRefusedWithItsCause() {
        assertNotValid(() -> new TestTable(client, "a/b").create()).contains("3 to 255 letters");
        assertNotValid(() -> table.create(request -> request.billingMode(BillingMode.PROVISIONED)))
                .contains("ProvisionedThroughput");
        assertNotValid(() -> table.create(request -> request.attributeDefinitions(List.of())))
                .contains("not in AttributeDefinitions");
        assertNotValid(() -> client.listTagsOfResource(request -> request.resourceArn("table")))
                .contains("Invalid TableArn");
    }

    private List<Map<String, AttributeValue>> query(String index, String condition) {
        return client
                .queryPaginator(request -> request.tableName(table.name())
                        .indexName(index)
                        .limit(1)
                        .keyConditionExpression(condition)
                        .expressionAttributeValues(Map.of(":me", fromS("me"))))
                .items()
                .stream()
                .toList();
    }
}
