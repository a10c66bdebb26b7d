package dev.millrace.companions;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.supplyAsync;

import dev.millrace.companions.errors.Failures;
import dev.millrace.wire.AwsException;
import dev.millrace.wire.Caller;
import dev.millrace.wire.codec.Members;
import dev.millrace.wire.model.Constraints;
import dev.millrace.wire.rpc.Operation;
import dev.millrace.wire.rpc.QueryProtocol;
import dev.millrace.wire.rpc.Service;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.concurrent.Executor;

/** STS's GetCallerIdentity, from which clients learn the account to put in the ARNs that they build. */
final class Identity {
    private Identity() {}

    static QueryProtocol.Api api(Executor workers) {
        Service api = new Service(
                new Service.Definition(
                        "AWSSecurityTokenServiceV20110615",
                        "sts",
                        Constraints.NONE,
                        List.of(),
                        new Failures("InternalFailure"),
                        List.of()),
                workers);
        api.add(new Operation<Boolean, WholeAccount>(
                        "GetCallerIdentity",
                        in -> {
                            in.skip();
                            return true;
                        },
                        (caller, nothing) -> new WholeAccount("sts", caller),
                        (call, account, nothing) -> supplyAsync(() -> call.reply(describe(call.caller())), workers)))
                // As on AWS, no policy can keep callers from learning who they are.
                .needs((own, account, nothing) -> List.of());
        api.refuseOthers(
                action -> AwsException.client(
                        "InvalidAction",
                        action
                                + " is not supported by Millrace. Of STS it serves only GetCallerIdentity, and it issues no credentials."));
        return new QueryProtocol.Api("2011-06-15", "https://sts.amazonaws.com/doc/2011-06-15/", api);
    }

    private static Members describe(Caller caller) {
        return out -> {
            out.name("Arn").writeString(caller.arn());
            out.name("UserId").writeString(uniqueIdOf(caller));
            out.name("Account").writeString(caller.scope().account());
        };
    }

    /** The id of an account's root is the account id. Any other id has AWS's form, and is derived from the ARN. */
    private static String uniqueIdOf(Caller caller) {
        if (caller.arn().endsWith(":root")) {
            return caller.scope().account();
        }
        String digits =
                UUID.nameUUIDFromBytes(caller.arn().getBytes(UTF_8)).toString().replace("-", "");
        return (caller.arn().contains(":role/") ? "AROA" : "AIDA")
                + digits.substring(0, 17).toUpperCase(Locale.ROOT);
    }
}
