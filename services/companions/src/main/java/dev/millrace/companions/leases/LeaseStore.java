package dev.millrace.companions.leases;

import static dev.millrace.wire.AwsException.validation;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.base.Scope;
import dev.millrace.store.Item;
import dev.millrace.store.State;
import dev.millrace.store.Transaction;
import dev.millrace.store.ValueFormat;
import dev.millrace.store.Values;
import dev.millrace.wire.model.Shapes;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;

/**
 * Keeps tables and their items in State. An item is a value of its own, so that workers do not contend for a table.
 *
 * <p>Each write of an item expects its table's version. So no item appears once its table is deleted, and a sweep that
 * starts afterwards misses none.
 */
final class LeaseStore {
    private static final String ITEMS = "lease-items/";
    private static final ValueFormat<StoredItem> ITEM_FORMAT = new ValueFormat<>(StoredItem.class, 1);
    private static final int MAX_ITEM_BYTES = 400 << 10;

    // Keeps a stored item within the parser's limits, so that it can be read back.
    private static final int MAX_ITEM_VALUES = 10_000;

    private static final int DELETIONS_PER_WRITE = 1000;

    private final State state;
    private final Values<Table> tables;
    private final Values<StoredItem> items;
    private final Values<Deleted> deleted;

    /** The attributes are one map, as DynamoDB's JSON. */
    private record StoredItem(String attributes) {
        Map<String, AttributeValue> decode() {
            return Shapes.fromJson(attributes, AttributeValue::builder).m();
        }
    }

    /** A tombstone that stays until the deleted table's items are gone. */
    private record Deleted(String itemPrefix) {}

    /** A table that exists, with the start of its items' keys. */
    record Found(Table table, String itemPrefix) {}

    /** An item that is decoded only if it is wanted. */
    record Row(String key, Item stored) {
        Map<String, AttributeValue> attributes() {
            return ITEM_FORMAT.decode(stored).decode();
        }

        int bytes() {
            return stored.value().length;
        }
    }

    LeaseStore(State state) {
        this.state = state;
        tables = new Values<>(state, "lease-tables/", new ValueFormat<>(Table.class, 1));
        items = new Values<>(state, ITEMS, ITEM_FORMAT);
        deleted = new Values<>(state, "lease-tables-deleted/", new ValueFormat<>(Deleted.class, 1));
    }

    /** Catches up first, so that what is then read shows every write acknowledged on any node. */
    Found current(TableArn arn) {
        state.catchUp();
        return found(arn, tables.get(arn.key()));
    }

    Found require(TableArn arn, Transaction transaction) {
        return found(arn, tables.read(arn.key(), transaction));
    }

    private static Found found(TableArn arn, Optional<Table> stored) {
        Table table = stored.orElseThrow(() -> LeaseErrors.noSuchTable(arn));
        return new Found(table, arn.scope().key() + table.id() + "/");
    }

    boolean exists(TableArn arn, Transaction transaction) {
        return tables.read(arn.key(), transaction).isPresent();
    }

    Stream<String> tableNames(Scope scope) {
        state.catchUp();
        return tables.keys(scope.key()).stream()
                .map(key -> key.substring(scope.key().length()));
    }

    /** Returns the tables of an account in all regions, in this node's copy of the state. */
    Stream<TableArn> tablesOf(String account) {
        return tables.keys(account + "/").stream()
                .map(key -> key.split("/", 3))
                .map(parts -> new TableArn(new Scope(account, parts[1]), parts[2]));
    }

    /** Returns the items of a table in this node's copy of the state. */
    Stream<Map<String, AttributeValue>> itemsOf(TableArn arn) {
        return find(arn).stream()
                .flatMap(table -> rows(found(arn, Optional.of(table)), "").stream())
                .map(Row::attributes);
    }

    void putTable(TableArn arn, Table table, Transaction transaction) {
        tables.put(arn.key(), table, transaction);
    }

    /** The items stay until {@link #sweep}. */
    void deleteTable(TableArn arn, Found table, Transaction transaction) {
        tables.delete(arn.key(), transaction);
        deleted.put(table.itemPrefix(), new Deleted(table.itemPrefix()), transaction);
    }

    /** Removes the items of deleted tables. Any node may run this at any time. */
    void sweep() {
        for (Deleted table : deleted.all("").toList()) {
            List<Item> left;
            do {
                left = state.scan(ITEMS + table.itemPrefix(), "", DELETIONS_PER_WRITE);
                Transaction transaction = new Transaction();
                left.forEach(item -> transaction.delete(item.key()));
                if (left.size() < DELETIONS_PER_WRITE) {
                    deleted.delete(table.itemPrefix(), transaction);
                }
                state.commit(transaction);
            } while (left.size() == DELETIONS_PER_WRITE);
        }
    }

    /** An absent item has no attributes, here and in the methods below. */
    Map<String, AttributeValue> item(Found table, String key) {
        return items.get(table.itemPrefix() + key).map(StoredItem::decode).orElse(Map.of());
    }

    Map<String, AttributeValue> item(Found table, String key, Transaction transaction) {
        return items.read(table.itemPrefix() + key, transaction)
                .map(StoredItem::decode)
                .orElse(Map.of());
    }

    void putItem(Found table, String key, Map<String, AttributeValue> item, Transaction transaction) {
        if (item.isEmpty()) {
            items.delete(table.itemPrefix() + key, transaction);
            return;
        }
        AttributeValue whole = AttributeValue.fromM(item);
        if (Attributes.count(whole) - 1 > MAX_ITEM_VALUES) {
            throw validation("An item holds at most " + MAX_ITEM_VALUES + " values, nested ones included.");
        }
        String json = Shapes.toJson(whole);
        if (json.getBytes(UTF_8).length > MAX_ITEM_BYTES) {
            throw validation(
                    "Item size has exceeded the maximum allowed size of " + MAX_ITEM_BYTES + " bytes of JSON.");
        }
        items.put(table.itemPrefix() + key, new StoredItem(json), transaction);
    }

    /** Returns the items whose keys are above {@code after}, in order and as of one moment. */
    List<Row> rows(Found table, String after) {
        String prefix = ITEMS + table.itemPrefix();
        return state.scan(prefix, prefix + after, Integer.MAX_VALUE).stream()
                .map(item -> new Row(item.key().substring(prefix.length()), item))
                .toList();
    }

    /** Answers from this node's copy of the state, without blocking. */
    Optional<Table> find(TableArn arn) {
        return tables.get(arn.key());
    }
}
