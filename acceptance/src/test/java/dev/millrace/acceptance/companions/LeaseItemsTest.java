package dev.millrace.acceptance.companions;

import static dev.millrace.acceptance.harness.Await.eventually;
import static dev.millrace.acceptance.harness.Refusals.assertNotValid;
import static dev.millrace.acceptance.harness.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static software.amazon.awssdk.services.dynamodb.model.AttributeValue.fromB;
import static software.amazon.awssdk.services.dynamodb.model.AttributeValue.fromBool;
import static software.amazon.awssdk.services.dynamodb.model.AttributeValue.fromL;
import static software.amazon.awssdk.services.dynamodb.model.AttributeValue.fromM;
import static software.amazon.awssdk.services.dynamodb.model.AttributeValue.fromN;
import static software.amazon.awssdk.services.dynamodb.model.AttributeValue.fromNul;
import static software.amazon.awssdk.services.dynamodb.model.AttributeValue.fromS;
import static software.amazon.awssdk.services.dynamodb.model.AttributeValue.fromSs;

import dev.millrace.acceptance.harness.Launch;
import dev.millrace.acceptance.harness.Server;
import dev.millrace.acceptance.harness.TestTable;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import software.amazon.awssdk.core.SdkBytes;
import software.amazon.awssdk.core.exception.SdkClientException;
import software.amazon.awssdk.services.dynamodb.DynamoDbClient;
import software.amazon.awssdk.services.dynamodb.model.AttributeAction;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;
import software.amazon.awssdk.services.dynamodb.model.AttributeValueUpdate;
import software.amazon.awssdk.services.dynamodb.model.CancellationReason;
import software.amazon.awssdk.services.dynamodb.model.ConditionalCheckFailedException;
import software.amazon.awssdk.services.dynamodb.model.DeleteItemResponse;
import software.amazon.awssdk.services.dynamodb.model.ExpectedAttributeValue;
import software.amazon.awssdk.services.dynamodb.model.PutItemRequest;
import software.amazon.awssdk.services.dynamodb.model.ReturnValue;
import software.amazon.awssdk.services.dynamodb.model.ReturnValuesOnConditionCheckFailure;
import software.amazon.awssdk.services.dynamodb.model.TransactionCanceledException;
import software.amazon.awssdk.services.dynamodb.model.UpdateItemResponse;

@Tag("store")
class LeaseItemsTest {
    private final TestTable table = TestTable.on(Server.shared()).create();
    private final DynamoDbClient client = table.client();

    @Test
    void valuesComeBackAndNumbersInTheirShortestForm() {
        Map<String, AttributeValue> values = Map.of(
                "text", fromS("é😀\"\n"),
                "state", fromB(SdkBytes.fromByteArray(new byte[] {0, -1})),
                "parents", fromSs(List.of("a", "b")),
                "flags", fromL(List.of(fromBool(false), fromNul(true), fromL(List.of()), fromM(Map.of()))));
        table.put("a", Map.of("all", fromM(values), "small", fromN("6.80E-5"), "large", fromN("1e3")));

        assertThat(table.get("a"))
                .isEqualTo(Map.of(
                        TestTable.KEY,
                        fromS("a"),
                        "all",
                        fromM(values),
                        "small",
                        fromN("0.000068"),
                        "large",
                        fromN("1000")));
        assertThat(client.getItem(request -> request.tableName(table.name()).key(TestTable.key("b")))
                        .hasItem())
                .isFalse();
    }

    @Test
    void aLeaseIsCreatedOnceAndChangedOnlyAsExpected() {
        PutItemRequest creation = PutItemRequest.builder()
                .tableName(table.name())
                .item(Map.of(TestTable.KEY, fromS("a"), "counter", fromN("0"), "pending", fromS("5")))
                .expected(Map.of(
                        TestTable.KEY,
                        ExpectedAttributeValue.builder().exists(false).build()))
                .build();
        client.putItem(creation);
        assertRefused("ConditionalCheckFailedException", () -> client.putItem(creation));

        assertThat(List.of(table.raise("a", 0), table.raise("a", 0), table.raise("b", 0)))
                .containsExactly(true, false, false);
        UpdateItemResponse updated = table.update(
                "a",
                request -> request.returnValues(ReturnValue.ALL_NEW)
                        .attributeUpdates(Map.of(
                                "owner",
                                        AttributeValueUpdate.builder()
                                                .value(fromS("me"))
                                                .build(),
                                "switches", adding(fromN("2")),
                                "pending",
                                        AttributeValueUpdate.builder()
                                                .action(AttributeAction.DELETE)
                                                .build())));

        assertThat(updated.attributes())
                .isEqualTo(table.get("a"))
                .isEqualTo(Map.of(
                        TestTable.KEY,
                        fromS("a"),
                        "counter",
                        fromN("1"),
                        "owner",
                        fromS("me"),
                        "switches",
                        fromN("2")));
    }

    @Test
    void aLockIsKeptWithExpressionsAndAFailureShowsItsHolder() {
        table.update(
                "lock",
                request -> request.updateExpression("set #o = :me, released = :me")
                        .conditionExpression("attribute_not_exists (leaseKey)")
                        .expressionAttributeNames(Map.of("#o", "owner"))
                        .expressionAttributeValues(Map.of(":me", fromS("me"))));
        table.update(
                "lock",
                request -> request.updateExpression("SET beat = :n REMOVE released")
                        .expressionAttributeValues(Map.of(":n", fromN("1"))));
        Map<String, AttributeValue> held =
                Map.of(TestTable.KEY, fromS("lock"), "owner", fromS("me"), "beat", fromN("1"));

        assertThat(catchThrowableOfType(ConditionalCheckFailedException.class, () -> release("you"))
                        .item())
                .isEqualTo(held);
        assertThat(release("me").attributes()).isEqualTo(held);
        assertThat(table.keys()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            a = :v OR b = :v  | "OR" at this place in ConditionExpression is not supported
            a > :v            | ">" at this place
            a.b = :v          | "." at this place
            (a = :v           | it ends too early
            a = :w            | :w is not defined
            (#a = :v)         | #a is not defined
            attribute_exists(a) | No expression uses :v
            (((((((((((((((((a = :v))))))))))))))))) | nested at most 16 deep
            """)
    void aBadConditionIsRefusedWithItsCause(String condition, String cause) {
        assertNotValid(() -> updateIf(condition)).contains(cause);
    }

    @Test
    void aBadUpdateIsRefusedWithItsCause() {
        table.put("a", Map.of("text", fromS("x")));

        assertNotValid(() -> updateIf("a = :v" + " ".repeat(4096))).contains("more than 4096 bytes");
        assertNotValid(() -> update("SET leaseKey = :v")).contains("part of the key");
        assertNotValid(() -> update("SET b = :v REMOVE b")).contains("b is updated twice");
        assertNotValid(() -> update("ADD b :v")).contains("not DynamoDB");
        assertNotValid(() -> table.update("a", request -> request.attributeUpdates(Map.of("text", adding(fromN("1"))))))
                .contains("text is not a number");
        assertNotValid(() -> table.update(
                        "a", request -> request.updateExpression("REMOVE b").attributeUpdates(Map.of())))
                .contains("same request");
        assertNotValid(() -> table.update("a", request -> request.key(Map.of("id", fromS("a")))))
                .contains("the key is leaseKey");
    }

    @Test
    void anItemAtEachLimitIsKeptAndOneBeyondItIsRefused() {
        Map<String, AttributeValue> utmost = Map.of(
                "😀".repeat(63),
                fromN("9".repeat(38) + "0".repeat(88)),
                "deep",
                nested(16),
                "wide",
                fromL(Collections.nCopies(9_981, fromL(List.of()))));
        table.put("k".repeat(2048), utmost);
        assertThat(table.get("k".repeat(2048))).containsAllEntriesOf(utmost);

        assertNotValid(() -> table.put("k".repeat(2049), Map.of())).contains("1 to 2048 bytes");
        assertNotValid(() -> table.put("a", Map.of("n".repeat(256), fromN("1"))))
                .contains("1 to 255 bytes");
        assertNotValid(() -> put(nested(17))).contains("at most 16 deep");
        assertNotValid(() -> put(fromL(Collections.nCopies(9_999, fromN("1"))))).contains("at most 10000 values");
        assertNotValid(() -> put(fromS("x".repeat(400 << 10)))).contains("409600 bytes");
        assertNotValid(() -> put(fromN("1".repeat(39)))).contains("38 significant digits");
        assertNotValid(() -> put(fromN("1e2000000000"))).contains("exponent");
        assertNotValid(() -> put(fromN("NaN"))).contains("numeric value: NaN");
        assertNotValid(() -> put(fromSs(List.of("a", "a")))).contains("duplicates");
        assertNotValid(() -> put(AttributeValue.builder().build())).contains("exactly one");
    }

    @Test
    void aTransactionMovesAnItemBetweenTablesOnceOrNotAtAll() {
        TestTable target = TestTable.on(Server.shared()).create();
        table.put("lock", Map.of("owner", fromS("me")));
        table.put("state", Map.of());
        String token = UUID.randomUUID().toString();

        assertThat(catchThrowableOfType(TransactionCanceledException.class, () -> move(target, "you", token))
                        .cancellationReasons())
                .extracting(CancellationReason::code)
                .containsExactly("ConditionalCheckFailed", "None", "None");
        assertThat(target.keys()).isEmpty();

        move(target, "me", token);
        move(target, "me", token);
        assertThat(table.keys()).containsExactly("lock");
        assertThat(target.keys()).containsExactly("state");
        assertRefused("IdempotentParameterMismatchException", () -> move(target, "you", token));
        assertNotValid(() -> move(table, "me", null)).contains("multiple operations on one item");

        Server.shared().advanceClock(Duration.ofMinutes(10));
        assertRefused("TransactionCanceledException", () -> move(target, "me", token));
    }

    @Test
    void everyAcknowledgedWriteSurvivesAKill(@TempDir Path data) {
        Launch launch = Launch.on(data).inOwnProcess();
        AtomicLong acknowledged = new AtomicLong();
        TestTable leases;
        try (Server killed = launch.start()) {
            leases = TestTable.on(killed).create();
            leases.put("a", Map.of("counter", fromN("0")));
            CompletableFuture<Void> writer = CompletableFuture.runAsync(() -> {
                while (leases.raise("a", acknowledged.get())) {
                    acknowledged.incrementAndGet();
                }
            });
            eventually().until(() -> acknowledged.get() >= 30);
            killed.program().close();
            assertThatThrownBy(writer::join).hasCauseInstanceOf(SdkClientException.class);
        }

        try (Server restarted = launch.start()) {
            assertThat(leases.via(restarted).counter("a")).isBetween(acknowledged.get(), acknowledged.get() + 1);
        }
    }

    private void move(TestTable target, String owner, String token) {
        client.transactWriteItems(request -> request.clientRequestToken(token)
                .transactItems(
                        item -> item.conditionCheck(check -> check.tableName(table.name())
                                .key(TestTable.key("lock"))
                                .conditionExpression("owner = :owner")
                                .expressionAttributeValues(Map.of(":owner", fromS(owner)))),
                        item -> item.put(put -> put.tableName(target.name())
                                .item(TestTable.key("state"))
                                .conditionExpression("attribute_not_exists(leaseKey)")),
                        item -> item.delete(
                                delete -> delete.tableName(table.name()).key(TestTable.key("state")))));
    }

    private DeleteItemResponse release(String owner) {
        return client.deleteItem(request -> request.tableName(table.name())
                .key(TestTable.key("lock"))
                .conditionExpression("(attribute_exists(leaseKey) AND beat = :beat) AND owner = :owner")
                .expressionAttributeValues(Map.of(":beat", fromN("1.0"), ":owner", fromS(owner)))
                .returnValues(ReturnValue.ALL_OLD)
                .returnValuesOnConditionCheckFailure(ReturnValuesOnConditionCheckFailure.ALL_OLD));
    }

    private void put(AttributeValue value) {
        table.put("a", Map.of("value", value));
    }

    private void update(String expression) {
        table.update(
                "a",
                request -> request.updateExpression(expression).expressionAttributeValues(Map.of(":v", fromN("1"))));
    }

    private void updateIf(String condition) {
        table.update(
                "a",
                request -> request.conditionExpression(condition).expressionAttributeValues(Map.of(":v", fromN("1"))));
    }

    private static AttributeValueUpdate adding(AttributeValue amount) {
        return AttributeValueUpdate.builder()
                .action(AttributeAction.ADD)
                .value(amount)
                .build();
    }

    private static AttributeValue nested(int depth) {
        return depth == 1 ? fromN("1") : fromM(Map.of("in", nested(depth - 1)));
    }
}
