package dev.millrace.acceptance.stored;

import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestTable;
import java.util.List;
import java.util.Map;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.services.dynamodb.DynamoDbClient;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;

/** A sample's lease table. */
record LeaseScenario(TestTable table) {
    LeaseScenario(Server server) {
        this(new TestTable(server.client(DynamoDbClient.builder()), "leases"));
    }

    void write() {
        table.create(request -> request.deletionProtectionEnabled(true)
                        .tags(tag -> tag.key("team").value("shop")))
                .index("by-owner", index -> {});
        table.client()
                .updateContinuousBackups(request -> request.tableName(table.name())
                        .pointInTimeRecoverySpecification(recovery -> recovery.pointInTimeRecoveryEnabled(true)));
        table.put(
                "first",
                Map.of(
                        "owner", AttributeValue.fromS("worker"),
                        "counter", AttributeValue.fromN("7"),
                        "parents", AttributeValue.fromSs(List.of("a", "b")),
                        "state", AttributeValue.fromB(SdkBytes.fromByteArray(new byte[] {0, -1})),
                        "more",
                                AttributeValue.fromM(Map.of(
                                        "list",
                                        AttributeValue.fromL(List.of(
                                                AttributeValue.fromBool(true), AttributeValue.fromNul(true)))))));
        transact();
    }

    /** Its condition holds only once, so it can be repeated only while the server knows its token. */
    void transact() {
        table.client()
                .transactWriteItems(request -> request.clientRequestToken("once")
                        .transactItems(item -> item.put(put -> put.tableName(table.name())
                                .item(TestTable.key("second"))
                                .conditionExpression("attribute_not_exists(" + TestTable.KEY + ")"))));
    }
}
