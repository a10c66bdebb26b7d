package dev.millrace.companions.leases;

import static dev.millrace.companions.leases.LeaseErrors.beyondLeases;
import static dev.millrace.wire.AwsException.validation;

import dev.millrace.store.State;
import dev.millrace.wire.AwsException;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.dynamodb.model.AttributeValue;
import software.amazon.awssdk.services.dynamodb.model.DeleteItemRequest;
import software.amazon.awssdk.services.dynamodb.model.DeleteItemResponse;
import software.amazon.awssdk.services.dynamodb.model.ExpectedAttributeValue;
import software.amazon.awssdk.services.dynamodb.model.PutItemRequest;
import software.amazon.awssdk.services.dynamodb.model.PutItemResponse;
import software.amazon.awssdk.services.dynamodb.model.ReturnValue;
import software.amazon.awssdk.services.dynamodb.model.ReturnValuesOnConditionCheckFailure;
import software.amazon.awssdk.services.dynamodb.model.UpdateItemRequest;
import software.amazon.awssdk.services.dynamodb.model.UpdateItemResponse;

/** PutItem, UpdateItem and DeleteItem. */
final class ItemWrites {
    private final State state;
    private final LeaseStore store;

    ItemWrites(State state, LeaseStore store) {
        this.state = state;
        this.store = store;
    }

    PutItemResponse put(TableArn table, PutItemRequest request) {
        Condition condition = Expressions.parse(
                request.expressionAttributeNames(),
                request.expressionAttributeValues(),
                expressions -> condition(request.expected(), request.conditionExpression(), expressions));
        requireOldOrNone(request.returnValues());
        Write.Outcome outcome =
                run(Write.put(table, request.item(), condition), request.returnValuesOnConditionCheckFailure());
        return PutItemResponse.builder()
                .attributes(returned(request.returnValues(), outcome))
                .build();
    }

    UpdateItemResponse update(TableArn table, UpdateItemRequest request) {
        if ((request.hasExpected() || request.hasAttributeUpdates())
                && (request.updateExpression() != null || request.conditionExpression() != null)) {
            throw mixedForms();
        }
        if (request.returnValues() == ReturnValue.UPDATED_OLD || request.returnValues() == ReturnValue.UPDATED_NEW) {
            throw beyondLeases("ReturnValues " + request.returnValues());
        }
        Write write = Expressions.parse(
                request.expressionAttributeNames(),
                request.expressionAttributeValues(),
                expressions -> Write.update(
                        table,
                        request.key(),
                        request.updateExpression() == null
                                ? Edits.of(request.attributeUpdates())
                                : expressions.update(request.updateExpression()),
                        condition(request.expected(), request.conditionExpression(), expressions)));
        Write.Outcome outcome = run(write, request.returnValuesOnConditionCheckFailure());
        return UpdateItemResponse.builder()
                .attributes(returned(request.returnValues(), outcome))
                .build();
    }

    DeleteItemResponse delete(TableArn table, DeleteItemRequest request) {
        Condition condition = Expressions.parse(
                request.expressionAttributeNames(),
                request.expressionAttributeValues(),
                expressions -> condition(request.expected(), request.conditionExpression(), expressions));
        requireOldOrNone(request.returnValues());
        Write.Outcome outcome =
                run(Write.delete(table, request.key(), condition), request.returnValuesOnConditionCheckFailure());
        return DeleteItemResponse.builder()
                .attributes(returned(request.returnValues(), outcome))
                .build();
    }

    private Write.Outcome run(Write write, @Nullable ReturnValuesOnConditionCheckFailure onFailure) {
        Write.Outcome outcome = state.transact(transaction -> write.stage(store, transaction));
        if (outcome.held()) {
            return outcome;
        }
        AwsException failure = AwsException.client("ConditionalCheckFailedException", "The conditional request failed");
        throw onFailure == ReturnValuesOnConditionCheckFailure.ALL_OLD
                        && !outcome.before().isEmpty()
                ? failure.carrying("Item", outcome.before())
                : failure;
    }

    private static Condition condition(
            Map<String, ExpectedAttributeValue> expected, @Nullable String expression, Expressions expressions) {
        if (expression == null) {
            return Condition.expecting(expected);
        }
        if (!expected.isEmpty()) {
            throw mixedForms();
        }
        return expressions.condition("ConditionExpression", expression);
    }

    private static AwsException mixedForms() {
        return validation("Expected and AttributeUpdates cannot be used in the same request as an expression.");
    }

    private static void requireOldOrNone(@Nullable ReturnValue wanted) {
        if (wanted != null && wanted != ReturnValue.NONE && wanted != ReturnValue.ALL_OLD) {
            throw validation("ReturnValues can only be ALL_OLD or NONE");
        }
    }

    private static @Nullable Map<String, AttributeValue> returned(@Nullable ReturnValue wanted, Write.Outcome outcome) {
        if (wanted == ReturnValue.ALL_NEW) {
            return outcome.after();
        }
        return wanted == ReturnValue.ALL_OLD && !outcome.before().isEmpty() ? outcome.before() : null;
    }
}
