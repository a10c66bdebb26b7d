package dev.millrace.companions.leases;

import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.dynamodb.model.AttributeDefinition;
import software.amazon.awssdk.services.dynamodb.model.BillingMode;
import software.amazon.awssdk.services.dynamodb.model.ContinuousBackupsDescription;
import software.amazon.awssdk.services.dynamodb.model.ContinuousBackupsStatus;
import software.amazon.awssdk.services.dynamodb.model.GlobalSecondaryIndexDescription;
import software.amazon.awssdk.services.dynamodb.model.IndexStatus;
import software.amazon.awssdk.services.dynamodb.model.KeySchemaElement;
import software.amazon.awssdk.services.dynamodb.model.KeyType;
import software.amazon.awssdk.services.dynamodb.model.PointInTimeRecoveryStatus;
import software.amazon.awssdk.services.dynamodb.model.ProjectionType;
import software.amazon.awssdk.services.dynamodb.model.ProvisionedThroughputDescription;
import software.amazon.awssdk.services.dynamodb.model.ScalarAttributeType;
import software.amazon.awssdk.services.dynamodb.model.TableDescription;
import software.amazon.awssdk.services.dynamodb.model.TableStatus;

/** Describes a table in DynamoDB's terms. */
final class Descriptions {
    private Descriptions() {}

    static TableDescription of(TableArn arn, Table table, List<LeaseStore.Row> rows) {
        List<GlobalSecondaryIndexDescription> indexes =
                table.indexes().stream().map(index -> of(arn, table, index)).toList();
        return TableDescription.builder()
                .tableName(arn.name())
                .tableArn(arn.arn().toString())
                .tableId(table.id())
                .tableStatus(TableStatus.ACTIVE)
                .creationDateTime(Instant.ofEpochMilli(table.createdMillis()))
                .keySchema(key(table.keyAttribute(), KeyType.HASH))
                .attributeDefinitions(definitions(table))
                .billingModeSummary(summary -> summary.billingMode(
                        table.capacity() == null ? BillingMode.PAY_PER_REQUEST : BillingMode.PROVISIONED))
                .provisionedThroughput(of(table.capacity()))
                .globalSecondaryIndexes(indexes.isEmpty() ? null : indexes)
                .deletionProtectionEnabled(table.deletionProtection())
                .itemCount((long) rows.size())
                .tableSizeBytes(rows.stream().mapToLong(LeaseStore.Row::bytes).sum())
                .build();
    }

    static ContinuousBackupsDescription ofBackups(Table table) {
        return ContinuousBackupsDescription.builder()
                .continuousBackupsStatus(ContinuousBackupsStatus.ENABLED)
                .pointInTimeRecoveryDescription(recovery -> recovery.pointInTimeRecoveryStatus(
                        table.pointInTimeRecovery()
                                ? PointInTimeRecoveryStatus.ENABLED
                                : PointInTimeRecoveryStatus.DISABLED))
                .build();
    }

    static List<KeySchemaElement> indexKeys(Table table, String attribute) {
        return List.of(key(attribute, KeyType.HASH), key(table.keyAttribute(), KeyType.RANGE));
    }

    private static GlobalSecondaryIndexDescription of(TableArn arn, Table table, Table.Index index) {
        return GlobalSecondaryIndexDescription.builder()
                .indexName(index.name())
                .indexArn(arn.arn() + "/index/" + index.name())
                .indexStatus(IndexStatus.ACTIVE)
                .keySchema(indexKeys(table, index.attribute()))
                .projection(projection -> projection.projectionType(ProjectionType.KEYS_ONLY))
                .provisionedThroughput(of(index.capacity()))
                .build();
    }

    private static ProvisionedThroughputDescription of(Table.@Nullable Capacity capacity) {
        return ProvisionedThroughputDescription.builder()
                .readCapacityUnits(capacity == null ? 0 : capacity.reads())
                .writeCapacityUnits(capacity == null ? 0 : capacity.writes())
                .build();
    }

    private static List<AttributeDefinition> definitions(Table table) {
        return Stream.concat(
                        Stream.of(table.keyAttribute()),
                        table.indexes().stream().map(Table.Index::attribute))
                .distinct()
                .map(name -> AttributeDefinition.builder()
                        .attributeName(name)
                        .attributeType(ScalarAttributeType.S)
                        .build())
                .toList();
    }

    private static KeySchemaElement key(String attribute, KeyType type) {
        return KeySchemaElement.builder().attributeName(attribute).keyType(type).build();
    }
}
