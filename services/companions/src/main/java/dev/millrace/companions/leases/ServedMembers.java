package dev.millrace.companions.leases;

import static dev.millrace.companions.leases.LeaseErrors.beyondLeases;

import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The request members that this service implements. Any other is refused, so that none is silently ignored. */
final class ServedMembers {
    private static final String PLACEHOLDERS = " ExpressionAttributeNames ExpressionAttributeValues";
    private static final String CONDITIONAL = " TableName ConditionExpression" + PLACEHOLDERS;
    private static final String WRITE = " Expected ReturnValues ReturnValuesOnConditionCheckFailure" + CONDITIONAL;
    private static final String PAGED = " TableName Limit ExclusiveStartKey ConsistentRead" + PLACEHOLDERS;

    /** Each line is a structure, and then its members. */
    private static final Set<String> SERVED = Stream.of(
                    "CreateTableRequest TableName KeySchema AttributeDefinitions BillingMode ProvisionedThroughput",
                    "CreateTableRequest Tags DeletionProtectionEnabled",
                    "UpdateTableRequest TableName AttributeDefinitions GlobalSecondaryIndexUpdates",
                    "UpdateTableRequest DeletionProtectionEnabled",
                    "DescribeTableRequest TableName",
                    "DeleteTableRequest TableName",
                    "ListTablesRequest ExclusiveStartTableName Limit",
                    "ListTagsOfResourceRequest ResourceArn",
                    "UpdateContinuousBackupsRequest TableName PointInTimeRecoverySpecification",
                    "DescribeContinuousBackupsRequest TableName",
                    "KeySchemaElement AttributeName KeyType",
                    "AttributeDefinition AttributeName AttributeType",
                    "ProvisionedThroughput ReadCapacityUnits WriteCapacityUnits",
                    "Tag Key Value",
                    "GlobalSecondaryIndexUpdate Create",
                    "CreateGlobalSecondaryIndexAction IndexName KeySchema Projection ProvisionedThroughput",
                    "Projection ProjectionType",
                    "PointInTimeRecoverySpecification PointInTimeRecoveryEnabled",
                    "GetItemRequest TableName Key ConsistentRead",
                    "ScanRequest FilterExpression Segment TotalSegments" + PAGED,
                    "QueryRequest IndexName KeyConditionExpression" + PAGED,
                    "PutItemRequest Item" + WRITE,
                    "UpdateItemRequest Key AttributeUpdates UpdateExpression" + WRITE,
                    "DeleteItemRequest Key" + WRITE,
                    "TransactWriteItemsRequest TransactItems ClientRequestToken",
                    "TransactWriteItem ConditionCheck Put Delete",
                    "ConditionCheck Key" + CONDITIONAL,
                    "Put Item" + CONDITIONAL,
                    "Delete Key" + CONDITIONAL,
                    "AttributeValue S N B SS M L BOOL NULL",
                    "AttributeValueUpdate Action Value",
                    "ExpectedAttributeValue Exists Value")
            .map(line -> line.split(" ", -1))
            .flatMap(words -> Stream.of(words).skip(1).map(member -> words[0] + "." + member))
            .collect(Collectors.toUnmodifiableSet());

    private ServedMembers() {}

    static void vet(String member) {
        if (!SERVED.contains(member)) {
            throw beyondLeases(member);
        }
    }
}
