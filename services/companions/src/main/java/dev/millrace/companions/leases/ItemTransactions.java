package dev.millrace.companions.leases;

import static dev.millrace.companions.leases.LeaseErrors.beyondLeases;
import static dev.millrace.wire.AwsException.validation;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.base.Scope;
import dev.millrace.store.State;
import dev.millrace.store.Transaction;
import dev.millrace.store.ValueFormat;
import dev.millrace.store.Values;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Permission;
import dev.millrace.wire.model.Shapes;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;
import software.amazon.awssdk.services.dynamodb.model.CancellationReason;
import software.amazon.awssdk.services.dynamodb.model.ConditionCheck;
import software.amazon.awssdk.services.dynamodb.model.Delete;
import software.amazon.awssdk.services.dynamodb.model.Put;
import software.amazon.awssdk.services.dynamodb.model.TransactWriteItem;
import software.amazon.awssdk.services.dynamodb.model.TransactWriteItemsRequest;
import software.amazon.awssdk.services.dynamodb.model.TransactWriteItemsResponse;

/** TransactWriteItems, with which KCL 3 moves an application from three tables to one. */
final class ItemTransactions {
    private static final int MAX_BYTES = 4 << 20;
    private static final Duration TOKEN_LIFE = Duration.ofMinutes(10);

    private final State state;
    private final LeaseStore store;
    private final InstantSource clock;
    private final Values<Applied> applied;

    /** Lets a client repeat a transaction whose reply it did not get. */
    private record Applied(String fingerprint, long expiresMillis) {}

    ItemTransactions(State state, LeaseStore store, InstantSource clock) {
        this.state = state;
        this.store = store;
        this.clock = clock;
        applied = new Values<>(state, "lease-transactions/", new ValueFormat<>(Applied.class, 1));
    }

    TransactWriteItemsResponse write(TableArn tables, TransactWriteItemsRequest request) {
        byte[] json = Shapes.toJson(request).getBytes(UTF_8);
        if (json.length > MAX_BYTES) {
            throw validation("A transaction has at most " + MAX_BYTES + " bytes of JSON.");
        }
        List<Write> writes = request.transactItems().stream()
                .map(item -> parse(tables.scope(), item))
                .toList();
        if (writes.stream().allMatch(write -> write.effect() == null)) {
            throw beyondLeases("A transaction that writes nothing");
        }
        String token = request.clientRequestToken();
        state.update(transaction -> {
            if (token == null
                    || claim(tables.scope().key() + digest(token.getBytes(UTF_8)), digest(json), transaction)) {
                stage(writes, transaction);
            }
        });
        return TransactWriteItemsResponse.builder().build();
    }

    /** As on AWS, a transaction has no action of its own, and needs that of each of its parts. */
    static List<Permission> permissions(Permission own, TableArn tables, TransactWriteItemsRequest request) {
        return request.transactItems().stream()
                .map(item -> {
                    requireOnePart(item);
                    if (item.put() != null) {
                        return permission("PutItem", tables, item.put().tableName());
                    }
                    return item.delete() != null
                            ? permission("DeleteItem", tables, item.delete().tableName())
                            : permission(
                                    "ConditionCheckItem",
                                    tables,
                                    item.conditionCheck().tableName());
                })
                .distinct()
                .toList();
    }

    private static Permission permission(String action, TableArn tables, String name) {
        return Permission.on(
                "dynamodb:" + action, TableArn.named(tables.scope(), name).arn());
    }

    void forgetExpiredTokens() {
        for (String key : applied.keys("")) {
            Transaction transaction = new Transaction();
            if (applied.read(key, transaction).filter(this::isExpired).isPresent()) {
                applied.delete(key, transaction);
                state.commit(transaction);
            }
        }
    }

    /** Returns false if the transaction has been applied already. */
    private boolean claim(String key, String fingerprint, Transaction transaction) {
        Applied earlier = applied.read(key, transaction).orElse(null);
        if (earlier == null || isExpired(earlier)) {
            applied.put(key, new Applied(fingerprint, clock.millis() + TOKEN_LIFE.toMillis()), transaction);
            return true;
        }
        if (!earlier.fingerprint().equals(fingerprint)) {
            throw AwsException.client(
                    "IdempotentParameterMismatchException", "The ClientRequestToken was used for another transaction.");
        }
        return false;
    }

    private boolean isExpired(Applied token) {
        return token.expiresMillis() <= clock.millis();
    }

    private static String digest(byte[] bytes) {
        return UUID.nameUUIDFromBytes(bytes).toString();
    }

    private void stage(List<Write> writes, Transaction transaction) {
        Set<String> touched = new HashSet<>();
        List<String> codes = new ArrayList<>();
        for (Write write : writes) {
            Write.Outcome outcome = write.stage(store, transaction);
            if (!touched.add(write.table().name() + "/" + outcome.key())) {
                throw validation("Transaction request cannot include multiple operations on one item");
            }
            codes.add(outcome.held() ? "None" : "ConditionalCheckFailed");
        }
        if (codes.contains("ConditionalCheckFailed")) {
            throw AwsException.client(
                            "TransactionCanceledException", "The transaction was cancelled, for the reasons " + codes)
                    .carrying(
                            "CancellationReasons",
                            codes.stream()
                                    .map(code -> CancellationReason.builder()
                                            .code(code)
                                            .build())
                                    .toList());
        }
    }

    private static void requireOnePart(TransactWriteItem item) {
        if (Shapes.membersSet(item).size() != 1) {
            throw validation("Each of TransactItems must have exactly one of ConditionCheck, Put and Delete.");
        }
    }

    private static Write parse(Scope scope, TransactWriteItem item) {
        if (item.put() != null) {
            Put put = item.put();
            return Write.put(
                    TableArn.named(scope, put.tableName()),
                    put.item(),
                    condition(
                            put.conditionExpression(),
                            put.expressionAttributeNames(),
                            put.expressionAttributeValues()));
        }
        if (item.delete() != null) {
            Delete delete = item.delete();
            return Write.delete(
                    TableArn.named(scope, delete.tableName()),
                    delete.key(),
                    condition(
                            delete.conditionExpression(),
                            delete.expressionAttributeNames(),
                            delete.expressionAttributeValues()));
        }
        ConditionCheck check = item.conditionCheck();
        return Write.check(
                TableArn.named(scope, check.tableName()),
                check.key(),
                condition(
                        check.conditionExpression(),
                        check.expressionAttributeNames(),
                        check.expressionAttributeValues()));
    }

    private static Condition condition(
            @Nullable String expression, Map<String, String> names, Map<String, AttributeValue> values) {
        return Expressions.parse(
                names, values, expressions -> expressions.condition("ConditionExpression", expression));
    }
}
