package dev.millrace.companions.leases;

import static java.util.concurrent.CompletableFuture.supplyAsync;

import dev.millrace.access.ResourceAttributes;
import dev.millrace.base.Arn;
import dev.millrace.base.PeriodicWork;
import dev.millrace.companions.errors.Failures;
import dev.millrace.store.State;
import dev.millrace.wire.Caller;
import dev.millrace.wire.codec.Encoding;
import dev.millrace.wire.model.Constraints;
import dev.millrace.wire.model.ShapeReader;
import dev.millrace.wire.model.ShapeWriter;
import dev.millrace.wire.rpc.Operation;
import dev.millrace.wire.rpc.Service;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;
import software.amazon.awssdk.core.SdkPojo;
import software.amazon.awssdk.services.dynamodb.model.CreateTableRequest;
import software.amazon.awssdk.services.dynamodb.model.DeleteItemRequest;
import software.amazon.awssdk.services.dynamodb.model.DeleteTableRequest;
import software.amazon.awssdk.services.dynamodb.model.DescribeContinuousBackupsRequest;
import software.amazon.awssdk.services.dynamodb.model.DescribeTableRequest;
import software.amazon.awssdk.services.dynamodb.model.GetItemRequest;
import software.amazon.awssdk.services.dynamodb.model.ListTablesRequest;
import software.amazon.awssdk.services.dynamodb.model.ListTagsOfResourceRequest;
import software.amazon.awssdk.services.dynamodb.model.PutItemRequest;
import software.amazon.awssdk.services.dynamodb.model.QueryRequest;
import software.amazon.awssdk.services.dynamodb.model.ScanRequest;
import software.amazon.awssdk.services.dynamodb.model.TransactWriteItemsRequest;
import software.amazon.awssdk.services.dynamodb.model.UpdateContinuousBackupsRequest;
import software.amazon.awssdk.services.dynamodb.model.UpdateItemRequest;
import software.amazon.awssdk.services.dynamodb.model.UpdateTableRequest;
import software.amazon.awssdk.utils.builder.SdkBuilder;

/** The part of DynamoDB's API that the KCL uses, plus the operations to inspect and delete its tables. */
public final class LeaseService {
    private final Constraints constraints = Constraints.load(LeaseService.class, "constraints.tsv");
    private final Executor workers;
    private final Service api;
    private final LeaseStore store;
    private final ItemTransactions transactions;

    /** The handlers run on {@code workers}, where they may block. */
    public LeaseService(State state, InstantSource clock, Executor workers) {
        this.workers = workers;
        api = new Service(
                new Service.Definition(
                        "DynamoDB_20120810",
                        "dynamodb",
                        constraints,
                        List.of(),
                        new Failures("InternalServerError"),
                        List.of(Encoding.JSON_1_0)),
                workers);
        api.refuseOthers(LeaseErrors::beyondLeases);
        store = new LeaseStore(state);
        transactions = new ItemTransactions(state, store, clock);
        routeTables(new Tables(state, store, clock));
        routeItems(new ItemReads(store), new ItemWrites(state, store));
    }

    public Service operations() {
        return api;
    }

    /** Finishes a DeleteTable that a crash cut short, and drops the tokens of old transactions. */
    public PeriodicWork.Job housekeeping() {
        return new PeriodicWork.Job(Duration.ofMinutes(1), () -> {
            store.sweep();
            transactions.forgetExpiredTokens();
        });
    }

    public ResourceAttributes attributesOf(Arn arn) {
        return ResourceAttributes.ofTags(arn, () -> store.find(TableArn.of(arn)).map(Table::tags));
    }

    /** Returns the applications of those tables in an account that {@code chosen} accepts and that hold leases. */
    public List<Application> applications(String account, Predicate<Arn> chosen) {
        return store.tablesOf(account)
                .filter(table -> chosen.test(table.arn()))
                .map(table -> new Application(
                        table.arn(),
                        table.name(),
                        store.itemsOf(table)
                                .flatMap(item -> Application.Lease.of(item).stream())
                                .toList()))
                .filter(application -> !application.leases().isEmpty())
                .toList();
    }

    private void routeTables(Tables tables) {
        route("CreateTable", CreateTableRequest::builder, TableArn::of, tables::create)
                .needs(Operation.Needs.andToTag("dynamodb:TagResource"));
        route("DescribeTable", DescribeTableRequest::builder, TableArn::of, tables::describe);
        route("UpdateTable", UpdateTableRequest::builder, TableArn::of, tables::update);
        route("DeleteTable", DeleteTableRequest::builder, TableArn::of, tables::delete);
        route("ListTables", ListTablesRequest::builder, TableArn::all, tables::list);
        route("UpdateContinuousBackups", UpdateContinuousBackupsRequest::builder, TableArn::of, tables::updateBackups);
        route(
                "DescribeContinuousBackups",
                DescribeContinuousBackupsRequest::builder,
                TableArn::of,
                tables::describeBackups);
        route("ListTagsOfResource", ListTagsOfResourceRequest::builder, TableArn::ofResource, tables::listTags);
    }

    private void routeItems(ItemReads reads, ItemWrites writes) {
        route("GetItem", GetItemRequest::builder, TableArn::of, reads::get);
        route("Scan", ScanRequest::builder, TableArn::of, reads::scan);
        route("Query", QueryRequest::builder, TableArn::of, reads::query);
        route("PutItem", PutItemRequest::builder, TableArn::of, writes::put);
        route("UpdateItem", UpdateItemRequest::builder, TableArn::of, writes::update);
        route("DeleteItem", DeleteItemRequest::builder, TableArn::of, writes::delete);
        route("TransactWriteItems", TransactWriteItemsRequest::builder, TableArn::all, transactions::write)
                .needs(ItemTransactions::permissions);
    }

    private <Q, B extends SdkPojo & SdkBuilder<?, Q>> Service.Routed<Q, TableArn> route(
            String name,
            Supplier<B> request,
            BiFunction<Caller, ? super Q, TableArn> locator,
            BiFunction<TableArn, Q, SdkPojo> handler) {
        return api.add(new Operation<Q, TableArn>(
                name,
                ShapeReader.decoder(request, constraints, ServedMembers::vet),
                locator::apply,
                (call, table, input) ->
                        supplyAsync(() -> call.reply(ShapeWriter.members(handler.apply(table, input))), workers)));
    }
}
