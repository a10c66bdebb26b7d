package dev.millrace.companions.leases;

import static dev.millrace.companions.leases.LeaseErrors.beyondLeases;
import static dev.millrace.wire.AwsException.validation;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;
import software.amazon.awssdk.services.dynamodb.model.GetItemRequest;
import software.amazon.awssdk.services.dynamodb.model.GetItemResponse;
import software.amazon.awssdk.services.dynamodb.model.QueryRequest;
import software.amazon.awssdk.services.dynamodb.model.QueryResponse;
import software.amazon.awssdk.services.dynamodb.model.ScanRequest;
import software.amazon.awssdk.services.dynamodb.model.ScanResponse;

/** GetItem, Scan and Query. Every read is consistent, whatever it asks for. */
final class ItemReads {
    private static final int PAGE_BYTES = 1 << 20;

    private final LeaseStore store;

    /** {@code lastKey} is null on the last page. */
    private record Page(
            List<Map<String, AttributeValue>> items,
            @Nullable Map<String, AttributeValue> lastKey) {}

    ItemReads(LeaseStore store) {
        this.store = store;
    }

    GetItemResponse get(TableArn arn, GetItemRequest request) {
        LeaseStore.Found found = store.current(arn);
        Map<String, AttributeValue> item = store.item(found, found.table().key(request.key()));
        return GetItemResponse.builder().item(item.isEmpty() ? null : item).build();
    }

    ScanResponse scan(TableArn arn, ScanRequest request) {
        Condition filter = Expressions.parse(
                request.expressionAttributeNames(),
                request.expressionAttributeValues(),
                expressions -> expressions.condition("FilterExpression", request.filterExpression()));
        int segment = requireNonNullElse(request.segment(), 0);
        int segments = requireNonNullElse(request.totalSegments(), 1);
        if ((request.segment() == null) != (request.totalSegments() == null) || segment >= segments) {
            throw validation("Segment and TotalSegments go together, and Segment must be the smaller.");
        }
        LeaseStore.Found found = store.current(arn);
        String after = request.hasExclusiveStartKey() ? found.table().key(request.exclusiveStartKey()) : "";
        Page page = page(
                store.rows(found, after).stream()
                        .filter(row -> Math.floorMod(row.key().hashCode(), segments) == segment),
                request.limit(),
                List.of(found.table().keyAttribute()));
        List<Map<String, AttributeValue>> matches =
                page.items().stream().filter(filter::holdsFor).toList();
        return ScanResponse.builder()
                .items(matches)
                .count(matches.size())
                .scannedCount(page.items().size())
                .lastEvaluatedKey(page.lastKey())
                .build();
    }

    QueryResponse query(TableArn arn, QueryRequest request) {
        if (request.indexName() == null) {
            throw beyondLeases("A Query without IndexName");
        }
        Condition condition = Expressions.parse(
                request.expressionAttributeNames(),
                request.expressionAttributeValues(),
                expressions -> expressions.condition("KeyConditionExpression", request.keyConditionExpression()));
        LeaseStore.Found found = store.current(arn);
        Table.Index index = found.table()
                .index(request.indexName())
                .orElseThrow(() -> validation("The table does not have the specified index: " + request.indexName()));
        if (condition.clauses().size() != 1
                || !(condition.clauses().get(0) instanceof Condition.Equals equals)
                || !equals.attribute().equals(index.attribute())) {
            throw beyondLeases("A KeyConditionExpression other than " + index.attribute() + " = :value");
        }
        String after = request.hasExclusiveStartKey() ? found.table().keyOf(request.exclusiveStartKey()) : "";
        List<String> keys = List.of(found.table().keyAttribute(), index.attribute());
        Page page = page(
                store.rows(found, after).stream().filter(row -> condition.holdsFor(row.attributes())),
                request.limit(),
                keys);
        return QueryResponse.builder()
                .items(page.items().stream().map(item -> only(keys, item)).toList())
                .count(page.items().size())
                .scannedCount(page.items().size())
                .lastEvaluatedKey(page.lastKey())
                .build();
    }

    private static Page page(Stream<LeaseStore.Row> rows, @Nullable Integer limit, List<String> keys) {
        int most = requireNonNullElse(limit, Integer.MAX_VALUE);
        List<Map<String, AttributeValue>> items = new ArrayList<>();
        int bytes = 0;
        for (Iterator<LeaseStore.Row> rest = rows.iterator(); rest.hasNext(); ) {
            if (items.size() == most || bytes >= PAGE_BYTES) {
                return new Page(items, only(keys, items.get(items.size() - 1)));
            }
            LeaseStore.Row row = rest.next();
            items.add(row.attributes());
            bytes += row.bytes();
        }
        return new Page(items, null);
    }

    private static Map<String, AttributeValue> only(List<String> attributes, Map<String, AttributeValue> item) {
        Map<String, AttributeValue> kept = new TreeMap<>(item);
        kept.keySet().retainAll(attributes);
        return kept;
    }
}
