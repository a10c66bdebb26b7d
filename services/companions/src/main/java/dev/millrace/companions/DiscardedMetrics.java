package dev.millrace.companions;

import static java.util.concurrent.CompletableFuture.supplyAsync;

import dev.millrace.companions.errors.Failures;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.codec.Encoding;
import dev.millrace.wire.codec.Input;
import dev.millrace.wire.model.Constraints;
import dev.millrace.wire.rpc.Operation;
import dev.millrace.wire.rpc.QueryProtocol;
import dev.millrace.wire.rpc.Service;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Executor;

/** CloudWatch's PutMetricData, which keeps nothing. The KCL and the KPL call it by default, and log each failure. */
final class DiscardedMetrics {
    private DiscardedMetrics() {}

    /** An SDK sends a form, JSON or CBOR, depending on its version and language. */
    static QueryProtocol.Api api(Executor workers) {
        Service api = new Service(
                new Service.Definition(
                        "GraniteServiceVersion20100801",
                        "cloudwatch",
                        Constraints.NONE,
                        List.of(),
                        new Failures("InternalServiceError"),
                        List.of(Encoding.JSON_1_0, Encoding.RPC_V2_CBOR)),
                workers);
        api.add(new Operation<String, WholeAccount>(
                "PutMetricData",
                DiscardedMetrics::readNamespace,
                (caller, namespace) -> new WholeAccount("cloudwatch", caller),
                (call, account, namespace) -> supplyAsync(() -> call.reply(out -> {}), workers)));
        api.signAs("monitoring");
        api.refuseOthers(
                action -> AwsException.client(
                        "InvalidAction",
                        action
                                + " is not supported by Millrace. Of CloudWatch it takes only PutMetricData, and discards the data."));
        return new QueryProtocol.Api("2010-08-01", "http://monitoring.amazonaws.com/doc/2010-08-01/", api);
    }

    private static String readNamespace(Input in) throws IOException {
        String namespace = "";
        in.beginStructure();
        for (String member; (member = in.nextMember()) != null; ) {
            if (member.equals("Namespace")) {
                namespace = in.readString();
            } else {
                in.skip();
            }
        }
        if (namespace.isEmpty()) {
            throw AwsException.client("MissingParameter", "The parameter Namespace is required.");
        }
        return namespace;
    }
}
