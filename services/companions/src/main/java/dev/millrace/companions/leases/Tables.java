package dev.millrace.companions.leases;

import static dev.millrace.companions.leases.LeaseErrors.beyondLeases;
import static dev.millrace.wire.AwsException.validation;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.store.State;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.TagChange;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.dynamodb.model.AttributeDefinition;
import software.amazon.awssdk.services.dynamodb.model.BillingMode;
import software.amazon.awssdk.services.dynamodb.model.CreateGlobalSecondaryIndexAction;
import software.amazon.awssdk.services.dynamodb.model.CreateTableRequest;
import software.amazon.awssdk.services.dynamodb.model.CreateTableResponse;
import software.amazon.awssdk.services.dynamodb.model.DeleteTableRequest;
import software.amazon.awssdk.services.dynamodb.model.DeleteTableResponse;
import software.amazon.awssdk.services.dynamodb.model.DescribeContinuousBackupsRequest;
import software.amazon.awssdk.services.dynamodb.model.DescribeContinuousBackupsResponse;
import software.amazon.awssdk.services.dynamodb.model.DescribeTableRequest;
import software.amazon.awssdk.services.dynamodb.model.DescribeTableResponse;
import software.amazon.awssdk.services.dynamodb.model.GlobalSecondaryIndexUpdate;
import software.amazon.awssdk.services.dynamodb.model.KeyType;
import software.amazon.awssdk.services.dynamodb.model.ListTablesRequest;
import software.amazon.awssdk.services.dynamodb.model.ListTablesResponse;
import software.amazon.awssdk.services.dynamodb.model.ListTagsOfResourceRequest;
import software.amazon.awssdk.services.dynamodb.model.ListTagsOfResourceResponse;
import software.amazon.awssdk.services.dynamodb.model.ProjectionType;
import software.amazon.awssdk.services.dynamodb.model.ScalarAttributeType;
import software.amazon.awssdk.services.dynamodb.model.TableDescription;
import software.amazon.awssdk.services.dynamodb.model.TableStatus;
import software.amazon.awssdk.services.dynamodb.model.Tag;
import software.amazon.awssdk.services.dynamodb.model.UpdateContinuousBackupsRequest;
import software.amazon.awssdk.services.dynamodb.model.UpdateContinuousBackupsResponse;
import software.amazon.awssdk.services.dynamodb.model.UpdateTableRequest;
import software.amazon.awssdk.services.dynamodb.model.UpdateTableResponse;

/** The operations on whole tables. Each is complete when it returns, so a table or an index is always ACTIVE. */
final class Tables {

    private static final int MAX_INDEXES = 20;
    private static final int NAMES_PER_PAGE = 100;

    private final State state;
    private final LeaseStore store;
    private final InstantSource clock;

    Tables(State state, LeaseStore store, InstantSource clock) {
        this.state = state;
        this.store = store;
        this.clock = clock;
    }

    CreateTableResponse create(TableArn arn, CreateTableRequest request) {
        if (request.keySchema().size() != 1 || request.keySchema().get(0).keyType() != KeyType.HASH) {
            throw beyondLeases("A KeySchema other than one HASH key");
        }
        String key = request.keySchema().get(0).attributeName();
        requireStrings(request.attributeDefinitions(), key);
        if ((request.billingMode() == BillingMode.PAY_PER_REQUEST) == (request.provisionedThroughput() != null)) {
            throw validation("A table needs either ProvisionedThroughput or the BillingMode PAY_PER_REQUEST.");
        }
        Map<String, String> tags = new TreeMap<>();
        request.tags().forEach(tag -> tags.put(tag.key(), tag.value()));
        Table table = new Table(
                UUID.randomUUID().toString(),
                clock.millis(),
                key,
                Table.Capacity.of(request.provisionedThroughput()),
                TagChange.initial(tags, count -> validation("A table has at most " + TagChange.MAX_TAGS + " tags.")),
                List.of(),
                requireNonNullElse(request.deletionProtectionEnabled(), false),
                false);
        state.update(transaction -> {
            if (store.exists(arn, transaction)) {
                throw AwsException.client("ResourceInUseException", "Table already exists: " + arn.name());
            }
            store.putTable(arn, table, transaction);
        });
        return CreateTableResponse.builder()
                .tableDescription(Descriptions.of(arn, table, List.of()))
                .build();
    }

    DescribeTableResponse describe(TableArn arn, DescribeTableRequest request) {
        return DescribeTableResponse.builder()
                .table(description(arn, store.current(arn)))
                .build();
    }

    private TableDescription description(TableArn arn, LeaseStore.Found found) {
        return Descriptions.of(arn, found.table(), store.rows(found, ""));
    }

    UpdateTableResponse update(TableArn arn, UpdateTableRequest request) {
        if (request.deletionProtectionEnabled() == null
                && request.globalSecondaryIndexUpdates().isEmpty()) {
            throw validation("UpdateTable needs GlobalSecondaryIndexUpdates or DeletionProtectionEnabled.");
        }
        LeaseStore.Found updated = change(arn, old -> {
            Table table = old.withDeletionProtection(
                    requireNonNullElse(request.deletionProtectionEnabled(), old.deletionProtection()));
            for (GlobalSecondaryIndexUpdate update : request.globalSecondaryIndexUpdates()) {
                table = table.with(newIndex(table, update.create(), request.attributeDefinitions()));
            }
            return table;
        });
        return UpdateTableResponse.builder()
                .tableDescription(description(arn, updated))
                .build();
    }

    DeleteTableResponse delete(TableArn arn, DeleteTableRequest request) {
        TableDescription last = state.transact(transaction -> {
            LeaseStore.Found found = store.require(arn, transaction);
            if (found.table().deletionProtection()) {
                throw validation(
                        "The table " + arn.name() + " is protected against deletion. Turn that off with UpdateTable.");
            }
            store.deleteTable(arn, found, transaction);
            return description(arn, found);
        });
        store.sweep();
        return DeleteTableResponse.builder()
                .tableDescription(
                        last.toBuilder().tableStatus(TableStatus.DELETING).build())
                .build();
    }

    ListTablesResponse list(TableArn all, ListTablesRequest request) {
        String after = requireNonNullElse(request.exclusiveStartTableName(), "");
        int limit = requireNonNullElse(request.limit(), NAMES_PER_PAGE);
        List<String> names = store.tableNames(all.scope())
                .filter(name -> name.compareTo(after) > 0)
                .toList();
        return ListTablesResponse.builder()
                .tableNames(names.subList(0, Math.min(limit, names.size())))
                .lastEvaluatedTableName(names.size() > limit ? names.get(limit - 1) : null)
                .build();
    }

    ListTagsOfResourceResponse listTags(TableArn arn, ListTagsOfResourceRequest request) {
        return ListTagsOfResourceResponse.builder()
                .tags(store.current(arn).table().tags().entrySet().stream()
                        .map(tag -> Tag.builder()
                                .key(tag.getKey())
                                .value(tag.getValue())
                                .build())
                        .toList())
                .build();
    }

    UpdateContinuousBackupsResponse updateBackups(TableArn arn, UpdateContinuousBackupsRequest request) {
        boolean enabled = request.pointInTimeRecoverySpecification().pointInTimeRecoveryEnabled();
        Table table = change(arn, old -> old.withPointInTimeRecovery(enabled)).table();
        return UpdateContinuousBackupsResponse.builder()
                .continuousBackupsDescription(Descriptions.ofBackups(table))
                .build();
    }

    DescribeContinuousBackupsResponse describeBackups(TableArn arn, DescribeContinuousBackupsRequest request) {
        return DescribeContinuousBackupsResponse.builder()
                .continuousBackupsDescription(
                        Descriptions.ofBackups(store.current(arn).table()))
                .build();
    }

    private LeaseStore.Found change(TableArn arn, UnaryOperator<Table> change) {
        return state.transact(transaction -> {
            LeaseStore.Found found = store.require(arn, transaction);
            Table changed = change.apply(found.table());
            store.putTable(arn, changed, transaction);
            return new LeaseStore.Found(changed, found.itemPrefix());
        });
    }

    private static Table.Index newIndex(
            Table table, @Nullable CreateGlobalSecondaryIndexAction index, List<AttributeDefinition> definitions) {
        if (index == null) {
            throw validation("Each of GlobalSecondaryIndexUpdates must have a Create.");
        }
        String attribute = index.keySchema().get(0).attributeName();
        if (attribute.equals(table.keyAttribute())
                || !index.keySchema().equals(Descriptions.indexKeys(table, attribute))
                || index.projection().projectionType() != ProjectionType.KEYS_ONLY) {
            throw beyondLeases("An index that is not KEYS_ONLY, with the table's key as its RANGE key,");
        }
        requireStrings(definitions, attribute);
        if (table.index(index.indexName()).isPresent()) {
            throw validation("Attempting to create an index which already exists: " + index.indexName());
        }
        if (table.indexes().size() == MAX_INDEXES) {
            throw AwsException.client("LimitExceededException", "A table has at most " + MAX_INDEXES + " indexes.");
        }
        return new Table.Index(index.indexName(), attribute, Table.Capacity.of(index.provisionedThroughput()));
    }

    private static void requireStrings(List<AttributeDefinition> definitions, String key) {
        if (definitions.stream()
                .noneMatch(definition -> definition.attributeName().equals(key))) {
            throw validation("The key " + key + " is not in AttributeDefinitions.");
        }
        if (definitions.stream().anyMatch(definition -> definition.attributeType() != ScalarAttributeType.S)) {
            throw beyondLeases("A key that is not a string");
        }
    }
}
